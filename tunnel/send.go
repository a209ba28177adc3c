package tunnel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"sync"
	"time"

	"github.com/coder/websocket"
)

const (
	// maxBacklog is how much may wait for a peer that does not read.
	maxBacklog = 2 * maxWindow
	// socketRoom is how much may be unacknowledged with a write still sure to fit in the socket's buffer.
	socketRoom = 8 << 10
)

// An outbox holds the next message. One goroutine at a time sends.
type outbox struct {
	mu       sync.Mutex
	queue    *bytes.Buffer // room for the acknowledgement, then frames; nil if there is nothing to send
	midFrame bool
	stream   uint32 // of the last frame
	repeated bool   // the frame before it was of that stream too
	sending  bool
	direct   bool      // it is yamux's own goroutine that sends, so all streams wait
	last     time.Time // when the last message was begun
}

// claim starts a message if there is none, and reports whether it falls to the caller to send it.
func (o *outbox) claim() bool {
	o.start()
	free := !o.sending
	o.sending = true
	return free
}

func (o *outbox) start() {
	if o.queue == nil {
		o.queue = newBuffer()
		o.queue.Write(make([]byte, ackSize))
	}
}

// add queues what yamux writes, which is a frame's header and then any body, and reports whether the frame is whole.
func (o *outbox) add(p []byte) bool {
	o.start()
	o.queue.Write(p)
	if !o.midFrame && len(p) == frameHeader {
		stream := binary.BigEndian.Uint32(p[4:])
		o.stream, o.repeated = stream, stream == o.stream
	}
	o.midFrame = !o.midFrame && bodySize(p) > 0
	return !o.midFrame
}

// Write never waits for the network. While one stream has the link to itself, it sends each frame at once, which saves
// waking a goroutine. When streams take turns, that goroutine pays: their frames gather until it runs, and share a write.
func (w *wire) Write(p []byte) (int, error) {
	o := &w.out
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.queue != nil && o.queue.Len() > maxBacklog {
		w.fail(errDeaf)
	}
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	inFlight := w.credit.spend(len(p))
	if !o.add(p) || !o.claim() {
		return len(p), nil
	}
	if o.repeated && inFlight <= socketRoom {
		o.direct = true
		w.sendLocked()
		o.direct = false
	}
	if o.sending = o.queue != nil; o.sending {
		go w.drain()
	}
	return len(p), nil // even if the wire has failed since, for p may have arrived
}

// acknowledge has the count of received bytes sent soon.
func (w *wire) acknowledge() {
	w.out.mu.Lock()
	defer w.out.mu.Unlock()
	if w.out.claim() {
		go w.drain()
	}
}

// drain sends until nothing is left. Its caller has claimed the outbox.
func (w *wire) drain() {
	w.out.mu.Lock()
	defer w.out.mu.Unlock()
	for w.out.queue != nil {
		w.sendLocked()
	}
	w.out.sending = false
}

// sendLocked sends the queue as one message, in one write, with the outbox unlocked meanwhile.
func (w *wire) sendLocked() {
	message := w.out.queue
	defer release(message)
	w.out.queue, w.out.last = nil, time.Now()
	w.out.mu.Unlock()
	defer w.out.mu.Lock()

	received := w.received.Load()
	w.reported.Store(received)
	binary.BigEndian.PutUint64(message.Bytes(), received)
	w.raw.cork()
	err := w.ws.Write(context.Background(), websocket.MessageBinary, message.Bytes())
	if err := cmp.Or(err, w.raw.uncork()); err != nil {
		w.fail(err)
	}
}
