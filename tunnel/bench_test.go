package tunnel

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/must"
)

// countedConn counts writes, each of which is a system call on a socket.
type countedConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countedConn) Write(p []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(p)
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func counted(dial dialFunc, writes *atomic.Int64) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return countedConn{conn, writes}, err
	}
}

// onLoopback links a terminal to a hub over TCP, and counts the terminal's writes.
func onLoopback(b *testing.B) (hub, terminal *Link, writes *atomic.Int64) {
	r, listener := &rig{key: newKey(), links: make(chan *Link, 1)}, must.Get(net.Listen("tcp", "127.0.0.1:0"))
	r.running.Go(func() { _ = (&Server{Key: r.key, Roster: r}).Serve(b.Context(), listener) })
	b.Cleanup(r.running.Wait)
	writes = new(atomic.Int64)
	client := &Client{Key: newKey(), Dial: counted(new(net.Dialer).DialContext, writes)}
	pairing := Pairing{Hub: r.key.Public().(ed25519.PublicKey), Addresses: []string{listener.Addr().String()}}
	terminal = must.Get(client.Connect(b.Context(), pairing))
	b.Cleanup(func() { _ = terminal.Close() })
	return <-r.links, terminal, writes
}

// BenchmarkExchange sends a message and has it echoed, on streams that are kept.
func BenchmarkExchange(b *testing.B) {
	for _, load := range []struct{ streams, size int }{{1, 400}, {32, 400}, {1, 128 << 10}} {
		b.Run(fmt.Sprintf("streams=%d/bytes=%d", load.streams, load.size), func(b *testing.B) {
			hub, terminal, writes := onLoopback(b)
			var begun atomic.Int64
			var running sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range load.streams {
				near, far := must.Get(hub.Dial()), must.Get(terminal.Accept())
				running.Go(func() {
					message := make([]byte, load.size)
					for _, err := io.ReadFull(far, message); err == nil; _, err = io.ReadFull(far, message) {
						must.Get(far.Write(message))
					}
				})
				running.Go(func() {
					defer near.Close()
					for message := make([]byte, load.size); begun.Add(1) <= int64(b.N); {
						must.Get(near.Write(message))
						must.Get(io.ReadFull(near, message))
					}
				})
			}
			running.Wait()
			b.ReportMetric(float64(writes.Load())/float64(b.N), "terminal-writes/op")
		})
	}
}
