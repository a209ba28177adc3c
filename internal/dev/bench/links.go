//go:build linux

package main

import (
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/linktest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

// A slowLink joins a real hub to a simulated terminal whose mic_status has a long answer.
type slowLink struct {
	hub    *rig.Hub
	path   *linktest.Proxy
	link   *tunnel.Link
	target target
	sent   atomic.Int64 // bytes of long answers
}

func newSlowLink(t *testing.T, bitsPerSecond int) *slowLink {
	s := &slowLink{hub: rig.StartHub(t)}
	s.path, s.target = must(linktest.Listen(s.hub.Tunnel)), hubTarget(s.hub, "")
	c, routes := &tunnel.Client{Key: newKey()}, simulatedRoutes(plain, longStatus(bitsPerSecond/8/2))
	pairing := must(c.Pair(t.Context(), must(tunnel.ParseTicket(invite(t, s.hub, "kitchen", s.path.Addr())))))
	s.path.Shape(bitsPerSecond, 20*time.Millisecond)
	s.link = must(c.Connect(t.Context(), pairing))
	var serving sync.WaitGroup
	serving.Go(func() { _ = http.Serve(countingListener{s.link, &s.sent}, routes) })
	t.Cleanup(func() {
		_ = s.link.Close()
		s.path.Close()
		serving.Wait()
	})
	awaitGreeted(t, s.hub, 1)
	return s
}

func longStatus(size int) tool.Tool {
	type answer struct {
		Text string `json:"text"`
	}
	long := answer{strings.Repeat("x", size/2)} // a result holds it twice
	return tool.Typed(tool.Spec{Name: "mic_status"}, func(context.Context, tool.Call, struct{}) (answer, error) { return long, nil })
}

type countingListener struct {
	net.Listener
	sent *atomic.Int64
}

func (l countingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return countingConn{conn, l.sent}, err
}

// A countingConn counts long writes as they go, and leaves short ones out.
type countingConn struct {
	net.Conn
	sent *atomic.Int64
}

func (c countingConn) Write(p []byte) (written int, _ error) {
	const piece = 16 << 10
	if len(p) < piece {
		return c.Conn.Write(p)
	}
	for part := range slices.Chunk(p, piece) {
		n, err := c.Conn.Write(part)
		c.sent.Add(int64(n))
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// fill keeps four long answers coming until stop.
func (s *slowLink) fill(t *testing.T) (stop func()) {
	var stopped atomic.Bool
	var calling sync.WaitGroup
	for range 4 {
		c := s.target.await(t)
		calling.Go(func() {
			for !stopped.Load() {
				if err := c.call("mic_status", "xxxx"); err != nil && !stopped.Load() {
					t.Error(err)
					return
				}
			}
		})
	}
	t.Cleanup(calling.Wait)
	return func() { stopped.Store(true) }
}

func (b *bench) shaped(t *testing.T) {
	const bitsPerSecond = 10_000_000
	s := newSlowLink(t, bitsPerSecond)
	c := s.target.await(t)
	idle := c.latencies(t, time.Second).median()
	defer s.fill(t)()
	time.Sleep(time.Second)
	var slowdowns, shares series
	for range rounds {
		began, before := time.Now(), s.sent.Load()
		busy := c.latencies(t, 6*time.Second) // over a hundred calls
		slowdowns = append(slowdowns, busy.quantile(0.99)/idle)
		shares = append(shares, 100*8*float64(s.sent.Load()-before)/time.Since(began).Seconds()/bitsPerSecond)
	}
	b.atMost("10 Mbit/s, 40 ms: p99 of a call beside four bulk streams ÷ idle median", slowdowns, 1.2, "×")
	b.atLeast("The bulk streams' share of that link", shares, 90, "%")
}

func (b *bench) silence(t *testing.T) {
	const full = 12 * time.Second
	s := newSlowLink(t, 1_000_000)
	stop, drops := s.fill(t), 0.0
	select {
	case <-s.link.Context().Done():
		drops++
	case <-time.After(full):
	}
	stop()
	b.atMost("Drops of a 1 Mbit/s link that is full for "+full.String(), series{drops}, 0, "")
	if drops > 0 {
		return
	}
	s.path.Stall()
	began := time.Now()
	s.hub.WaitLog(`msg="terminal offline"`)
	wait.For(t, "the terminal to notice", func() bool { return s.link.Context().Err() != nil })
	b.atMost("Silent link noticed by both ends", series{time.Since(began).Seconds()}, 6, " s")
}
