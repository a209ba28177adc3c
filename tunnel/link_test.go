package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSilenceIsNoticedAtBothEnds(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		hub, terminal := r.connect(r.client())
		time.Sleep(10 * time.Minute)
		exchange(t, hub, 10, 10)
		r.Stall()
		began := time.Now()
		if _, err := ask(hub, 0, 1).Read(make([]byte, 1)); err == nil {
			t.Error("a call in flight did not fail")
		}
		for _, end := range []*Link{hub, terminal} {
			<-end.Context().Done()
			if cause := context.Cause(end.Context()); !errors.Is(cause, errSilent) || time.Since(began) > 6*time.Second {
				t.Errorf("ended after %s: %v", time.Since(began), cause)
			}
		}
	})
}

func TestAFullSlowLinkIsNotSilent(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.Shape(1_000_000, 50*time.Millisecond)
		hub, _ := r.connect(r.client())
		began := time.Now()
		for range 400 {
			ask(hub, 0, burst) // these need no credit, and queue for 13 s
		}
		exchange(t, hub, 0, burst)
		exchange(t, hub, 0, burst)
		if took := time.Since(began); took < 2*silenceLimit {
			t.Errorf("the queue was only %s long", took)
		}
		const capacity = 15 * 125_000
		down := r.fill(hub, false)
		time.Sleep(15 * time.Second)
		if moved := down.Swap(0); moved < capacity*9/10 {
			t.Errorf("one way moved only %d bytes", moved)
		}
		up := r.fill(hub, true) // each way now takes the other's queue for its own, and holds back
		time.Sleep(15 * time.Second)
		if err := context.Cause(hub.Context()); err != nil || min(up.Load(), down.Load()) < capacity/4 {
			t.Errorf("moved %d and %d bytes: %v", up.Load(), down.Load(), err)
		}
	})
}

func TestBackSoonAfterANightDown(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var attempts atomic.Int64
		r.stay(r.client(), func(error) { attempts.Add(1) })
		<-r.links
		for _, outage := range []time.Duration{8 * time.Hour, 0, time.Second, time.Minute, 61 * time.Second} {
			r.stopHub()
			time.Sleep(outage)
			r.startHub()
			began := time.Now()
			exchange(t, <-r.links, 10, 10)
			if took := time.Since(began); took > 5*time.Second {
				t.Errorf("back %s after an outage of %s", took, outage)
			}
		}
		if attempts.Load() > 8*3600 {
			t.Errorf("%d attempts is more than one a second", attempts.Load())
		}
	})
}

func TestBackSoonAfterAHubThatNeverAnswers(t *testing.T) {
	for name, greet := range map[string]func(*rig, net.Conn){
		"before TLS": func(_ *rig, conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
		"after TLS":  func(r *rig, conn net.Conn) { _, _ = io.Copy(io.Discard, r.asHub(conn)) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.stopHub()
				mute := r.Listen()
				r.running.Go(func() {
					for conn, err := mute.Accept(); err == nil; conn, err = mute.Accept() {
						r.running.Go(func() { greet(r, conn) })
					}
				})
				if _, err := r.client().Pair(t.Context(), Ticket{Hub: r.pairing.Hub, Addresses: r.pairing.Addresses}); err == nil {
					t.Error("paired with no answer")
				}
				r.stay(r.client(), func(error) {})
				time.Sleep(time.Minute + time.Millisecond)
				_ = mute.Close()
				r.startHub()
				began := time.Now()
				exchange(t, <-r.links, 10, 10)
				if took := time.Since(began); took > 5*time.Second {
					t.Errorf("back after %s", took)
				}
			})
		})
	}
}

func TestANewConnectionReplacesTheOld(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		client := r.client()
		old, _ := r.connect(client)
		began := time.Now()
		hub, _ := r.connect(client)
		exchange(t, hub, 10, 10)
		if old.Context().Err() == nil || time.Since(began) > 0 {
			t.Errorf("after %s the old link has %v", time.Since(began), old.Context().Err())
		}
	})
}

// lostConn drops what is written once the power is off.
type lostConn struct {
	net.Conn
	off *atomic.Bool
}

func (c lostConn) Write(p []byte) (int, error) {
	if c.off.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestARestartedTerminalIsNoTwin(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var off atomic.Bool
		key := newKey()
		old, _ := r.connect(&Client{Key: key, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := r.Dial(ctx, network, address)
			return lostConn{conn, &off}, err
		}})
		off.Store(true)
		began := time.Now()
		r.connect(&Client{Key: key, Dial: r.Dial})
		if old.Context().Err() == nil || r.twins.Load() > 0 || time.Since(began) > twinProbe {
			t.Errorf("after %s: old link %v, %d twins", time.Since(began), old.Context().Err(), r.twins.Load())
		}
	})
}

func TestATwinWaitsWhileTheFirstLives(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.Shape(1_000_000, 20*time.Millisecond)
		first := r.client()
		hub, terminal := r.connect(first)
		r.fill(hub, false)
		r.stay(&Client{Key: first.Key, Dial: r.Dial}, func(err error) {
			if !errors.Is(err, ErrTwin) {
				t.Errorf("the twin was told: %v", err)
			}
		})
		time.Sleep(15 * time.Second)
		if hub.Context().Err() != nil || r.twins.Load() == 0 {
			t.Fatalf("live link %v, %d twins", hub.Context().Err(), r.twins.Load())
		}
		_ = terminal.Close()
		exchange(t, <-r.links, 10, 10)
	})
}

func TestAReadKeepsItsDeadlineInTheMiddleOfAFrame(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		hub, _ := r.connect(r.client())
		r.Shape(50_000, 0)
		conn, began := ask(hub, 0, burst), time.Now()
		time.Sleep(500 * time.Millisecond)
		r.Stall()
		_ = conn.SetReadDeadline(began.Add(time.Second))
		if _, err := io.ReadAll(conn); !os.IsTimeout(err) || time.Since(began) != time.Second {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

func TestATerminalMayOpenNoStreams(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		_, terminal := r.connect(r.client())
		synctest.Wait()
		if _, err := terminal.Dial(); err == nil {
			t.Error("it opened one")
		}
	})
}
