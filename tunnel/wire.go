package tunnel

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
)

const (
	heartbeat    = 1500 * time.Millisecond
	silenceLimit = 5 * time.Second
	// ackSize is the length of each message's header: the count of bytes received so far.
	ackSize = 8
	// ackEvery is how much may arrive before it is acknowledged at once.
	ackEvery = 4 << 10
	// maxBacklog is how much may wait for a peer that does not read.
	maxBacklog = 2 * maxWindow
)

var errSilent = fmt.Errorf("nothing heard for %s", silenceLimit)

// heardConn notes when a byte last arrived. It sits below TLS, so that a slow
// link counts as alive in the middle of a record.
type heardConn struct {
	net.Conn
	opened time.Time
	heard  atomic.Int64 // since opened
}

func newHeardConn(conn net.Conn) *heardConn { return &heardConn{Conn: conn, opened: time.Now()} }

func (c *heardConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.heard.Store(int64(time.Since(c.opened)))
	}
	return n, err
}

func (c *heardConn) silence() time.Duration {
	return time.Since(c.opened) - time.Duration(c.heard.Load())
}

// wire carries yamux's bytes in WebSocket messages, batching small writes. Each
// message starts with an acknowledgement; one that holds nothing else is a heartbeat.
type wire struct {
	ws     *websocket.Conn
	raw    *heardConn
	credit *credit
	wake   chan struct{}
	ctx    context.Context
	cancel context.CancelCauseFunc

	received, reported atomic.Uint64

	// Used by the reading goroutine alone.
	message     io.Reader
	messageSize int
	header      [ackSize]byte

	mu       sync.Mutex
	out      []byte // a header's worth of room, then the bytes to send
	midFrame bool
}

func newWire(ws *websocket.Conn, raw *heardConn) *wire {
	ws.SetReadLimit(-1) // messages are streamed, and yamux's windows bound what is kept
	w := &wire{ws: ws, raw: raw, credit: newCredit(), wake: make(chan struct{}, 1)}
	w.ctx, w.cancel = context.WithCancelCause(context.Background())
	w.watch()
	return w
}

// watch fails the wire once it has been silent too long. It runs on a timer,
// since the sending goroutine may be stuck in a write.
func (w *wire) watch() {
	if left := silenceLimit - w.raw.silence(); left <= 0 {
		w.fail(errSilent)
	} else if w.ctx.Err() == nil {
		time.AfterFunc(left, w.watch)
	}
}

func (w *wire) fail(cause error) {
	w.cancel(cause)
	_ = w.raw.Close()
}

func (w *wire) Close() error {
	w.fail(net.ErrClosed)
	return nil
}

func (w *wire) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		n, err = w.readMessage(p)
	}
	if err != nil {
		if errors.Is(err, io.EOF) {
			err = errors.New("the other end closed the connection")
		}
		w.fail(err)
	}
	return n, err
}

func (w *wire) readMessage(p []byte) (int, error) {
	if w.message == nil {
		_, message, err := w.ws.Reader(context.Background())
		if err != nil {
			return 0, err
		}
		if _, err := io.ReadFull(message, w.header[:]); err != nil {
			return 0, err
		}
		w.credit.acknowledge(binary.BigEndian.Uint64(w.header[:]))
		w.message, w.messageSize = message, 0
	}
	n, err := w.message.Read(p)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is the connection's, not the message's
		w.message, err = nil, nil
	}
	w.messageSize += n
	if unreported := w.received.Add(uint64(n)) - w.reported.Load(); n > 0 && (unreported >= ackEvery || w.messageSize >= ackEvery) {
		signal(w.wake)
	}
	return n, err
}

// Write queues p and never blocks. yamux writes a frame's header and body
// apart, so sending waits for the body.
func (w *wire) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.out) > maxBacklog {
		w.fail(errors.New("the other end does not read"))
	}
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	if len(w.out) == 0 {
		w.out = append(w.out, make([]byte, ackSize)...)
	}
	w.out = append(w.out, p...)
	w.credit.spend(len(p))
	if w.midFrame = !w.midFrame && announcesBody(p); !w.midFrame {
		signal(w.wake)
	}
	return len(p), nil
}

// announcesBody reports whether header is that of a yamux data frame with a length.
func announcesBody(header []byte) bool {
	return len(header) == 12 && header[1] == 0 && binary.BigEndian.Uint32(header[8:]) > 0
}

// send runs until the wire fails.
func (w *wire) send() {
	defer func() { _ = w.ws.CloseNow() }()
	beat := time.NewTimer(heartbeat)
	defer beat.Stop()
	var batch []byte
	for {
		select {
		case <-w.wake:
		case <-beat.C:
			batch = nil // an idle link gives its buffers back
		case <-w.ctx.Done():
			return
		}
		w.mu.Lock()
		batch, w.out = w.out, batch[:0]
		w.mu.Unlock()
		if len(batch) == 0 {
			batch = append(batch, make([]byte, ackSize)...)
		}
		received := w.received.Load()
		w.reported.Store(received)
		binary.BigEndian.PutUint64(batch, received)
		if err := w.ws.Write(context.Background(), websocket.MessageBinary, batch); err != nil {
			w.fail(err)
			return
		}
		beat.Reset(heartbeat)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
