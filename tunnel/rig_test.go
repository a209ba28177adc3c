package tunnel

import (
	"context"
	"crypto/ed25519"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/dev/linktest"
	"comstar/internal/dev/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newKey() ed25519.PrivateKey {
	_, key, _ := ed25519.GenerateKey(nil)
	return key
}

// A rig is a hub whose roster admits every key, on a simulated network.
type rig struct {
	*linktest.Memory
	t       *testing.T
	key     ed25519.PrivateKey
	pairing Pairing
	links   chan *Link
	twins   atomic.Int64
	stopHub func()
	running sync.WaitGroup
}

// simulate runs test in fake time, with the hub started.
func simulate(t *testing.T, test func(*testing.T, *rig)) {
	runtime.GC() // twice empties yamux's pool of timers, which cannot cross bubbles
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{Memory: linktest.NewMemory(), t: t, key: newKey(), links: make(chan *Link, 100)}
		r.pairing = Pairing{Hub: r.key.Public().(ed25519.PublicKey), Addresses: []string{"127.0.0.1:8771"}}
		t.Cleanup(func() {
			r.Close()
			r.running.Wait()
		})
		r.startHub()
		test(t, r)
	})
}

func (r *rig) Redeem([]byte, ed25519.PublicKey) (string, error) { return "kitchen", nil }
func (r *rig) Room(ed25519.PublicKey) (string, bool)            { return "kitchen", true }
func (r *rig) Twin(ed25519.PublicKey, string)                   { r.twins.Add(1) }
func (r *rig) Serve(_ ed25519.PublicKey, link *Link) {
	r.links <- link
	<-link.Context().Done()
}

func (r *rig) startHub() {
	ctx, cancel := context.WithCancel(r.t.Context())
	server, listener := &Server{Key: r.key, Roster: r, Log: slog.New(slog.DiscardHandler)}, r.Listen()
	r.stopHub = func() { cancel(); synctest.Wait() }
	r.running.Go(func() {
		if err := server.Serve(ctx, listener); err != nil {
			r.t.Error(err)
		}
	})
}

func (r *rig) client() *Client { return &Client{Key: newKey(), Dial: r.Dial} }

func (r *rig) connect(c *Client) (hub, terminal *Link) {
	terminal = must.Get(c.Connect(r.t.Context(), r.pairing))
	r.t.Cleanup(func() { _ = terminal.Close() })
	r.running.Go(func() { r.answer(terminal) })
	return <-r.links, terminal
}

func (r *rig) stay(c *Client, down func(error)) {
	r.running.Go(func() { c.Stay(r.t.Context(), r.pairing, r.answer, down) })
}

// answer serves requests made by ask.
func (r *rig) answer(link *Link) {
	for {
		conn, err := link.Accept()
		if err != nil {
			return
		}
		r.running.Go(func() {
			defer conn.Close()
			var sizes [2]int64
			if binary.Read(conn, binary.BigEndian, &sizes) == nil {
				_, _ = io.CopyN(io.Discard, conn, sizes[0])
				_, _ = io.CopyN(conn, zeros{}, sizes[1])
			}
		})
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// ask opens a stream that is to carry up bytes to the terminal, and then down bytes back.
func ask(hub *Link, up, down int64) net.Conn {
	conn := must.Get(hub.Dial())
	_ = binary.Write(conn, binary.BigEndian, [2]int64{up, down})
	return conn
}

func exchange(t *testing.T, hub *Link, up, down int64) time.Duration {
	t.Helper()
	began := time.Now()
	conn := ask(hub, up, down)
	defer conn.Close()
	_, _ = io.CopyN(conn, zeros{}, up)
	if n, err := io.CopyN(io.Discard, conn, down); err != nil {
		t.Fatalf("got %d of %d bytes: %v", n, down, err)
	}
	return time.Since(began)
}

type counter struct{ atomic.Int64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

// fill runs four endless streams one way, and counts their bytes.
func (r *rig) fill(hub *Link, toTerminal bool) *counter {
	moved := new(counter)
	for range 4 {
		if toTerminal {
			conn := ask(hub, 1<<50, 0)
			r.running.Go(func() { _, _ = io.CopyBuffer(io.MultiWriter(conn, moved), zeros{}, make([]byte, 4<<10)) })
		} else {
			conn := ask(hub, 0, 1<<50)
			r.running.Go(func() { _, _ = io.Copy(moved, conn) })
		}
	}
	return moved
}
