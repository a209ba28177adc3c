package tunnel

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

// streamOf links a terminal that dials this way, and returns its link and both ends of a stream.
func (r *rig) streamOf(dial dialFunc) (terminal *Link, near, far net.Conn) {
	terminal = must.Get((&Client{Key: newKey(), Dial: dial}).Connect(r.t.Context(), r.pairing))
	r.t.Cleanup(func() { _ = terminal.Close() })
	hub := <-r.links
	near, far = must.Get(hub.Dial()), must.Get(terminal.Accept())
	synctest.Wait()
	hub.wire.raw.heard.Store(int64(time.Hour)) // so that the hub outwaits a terminal that falls silent
	return terminal, near, far
}

func TestAMessageIsOneWrite(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var writes atomic.Int64
		_, near, far := r.streamOf(counted(r.Dial, &writes))
		for _, size := range []int{1, 1500, burst} { // the last is two TLS records
			must.Get(near.Write([]byte{0}))
			must.Get(far.Read([]byte{0}))
			writes.Store(0)
			must.Get(far.Write(make([]byte, size)))
			must.Get(io.ReadFull(near, make([]byte, size)))
			if synctest.Wait(); writes.Load() != 1 {
				t.Errorf("%d bytes took %d writes", size, writes.Load())
			}
		}
	})
}

// fullConn takes no more bytes once it is full, until it is closed.
type fullConn struct {
	net.Conn
	full   *atomic.Bool
	closed chan struct{}
	once   sync.Once
}

func (c *fullConn) Write(p []byte) (int, error) {
	if c.full.Load() {
		<-c.closed
	}
	return c.Conn.Write(p)
}

func (c *fullConn) Close() error {
	defer c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

func (r *rig) dialFull(full *atomic.Bool) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := r.Dial(ctx, network, address)
		return &fullConn{Conn: conn, full: full, closed: make(chan struct{})}, err
	}
}

func TestAFullSocketHoldsUpNoWriter(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var full atomic.Bool
		_, _, far := r.streamOf(r.dialFull(&full))
		r.Stall()
		must.Get(far.Write(make([]byte, socketRoom)))
		full.Store(true)
		time.Sleep(time.Second) // for the writer's turn
		began := time.Now()
		must.Get(far.Write([]byte{0}))
		if err := far.Close(); err != nil || time.Since(began) > 0 {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

// Only a peer that acknowledges what it has not read can fill the socket this early.
func TestAStuckWriteEndsTheLinkAndMayHaveArrived(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var full atomic.Bool
		terminal, _, far := r.streamOf(r.dialFull(&full))
		full.Store(true)
		began := time.Now()
		if n, err := far.Write([]byte("hello")); n != 5 {
			t.Errorf("the stuck write gave %d, %v", n, err)
		}
		if cause := context.Cause(terminal.Context()); !errors.Is(cause, errDeaf) || time.Since(began) > silenceLimit+heartbeat {
			t.Errorf("after %s: %v", time.Since(began), cause)
		}
		if n, err := far.Write([]byte("hello")); n != 0 || err == nil {
			t.Errorf("a write on the ended link gave %d, %v", n, err)
		}
	})
}
