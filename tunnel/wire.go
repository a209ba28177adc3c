package tunnel

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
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
	maxBacklog  = 2 * maxWindow
	frameHeader = 12
	// maxFrame is yamux's window for one stream.
	maxFrame = 256 << 10
)

var errSilent = fmt.Errorf("nothing heard for %s", silenceLimit)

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
	message       io.Reader
	messageSize   int
	header        [ackSize]byte
	frame, unread []byte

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

// Read gives out a frame only once all of it has arrived. yamux locks a stream
// while it copies a frame, which would hold that stream's Read past its deadline.
func (w *wire) Read(p []byte) (int, error) {
	if len(w.unread) == 0 {
		if err := w.readFrame(); err != nil {
			if errors.Is(err, io.EOF) {
				err = errors.New("the other end closed the connection")
			}
			w.fail(err)
			return 0, err
		}
	}
	n := copy(p, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

func (w *wire) readFrame() error {
	w.frame = w.frame[:0]
	if err := w.extendFrame(frameHeader); err != nil {
		return err
	}
	size := bodySize(w.frame)
	if size > maxFrame {
		return fmt.Errorf("the other end sent a frame of %d bytes, over the limit of %d", size, maxFrame)
	}
	if err := w.extendFrame(int(size)); err != nil {
		return err
	}
	w.unread = w.frame
	return nil
}

func (w *wire) extendFrame(size int) error {
	w.frame = slices.Grow(w.frame, size)
	for end := len(w.frame) + size; len(w.frame) < end; {
		n, err := w.readMessage(w.frame[len(w.frame):end])
		if err != nil {
			return err
		}
		w.frame = w.frame[:len(w.frame)+n]
	}
	return nil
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
	w.midFrame = !w.midFrame && bodySize(p) > 0
	if !w.midFrame {
		signal(w.wake)
	}
	return len(p), nil
}

// bodySize is the length that a yamux data frame's header announces, and 0 for any other.
func bodySize(header []byte) uint32 {
	if len(header) != frameHeader || header[1] != 0 {
		return 0
	}
	return binary.BigEndian.Uint32(header[8:])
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
