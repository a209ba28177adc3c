package tunnel

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"comstar/internal/platform/machine"
)

const (
	heartbeat    = 1500 * time.Millisecond
	silenceLimit = 5 * time.Second
	// ackSize is the length of each message's header: the count of bytes received so far.
	ackSize = 8
	// ackEvery is how much may arrive before it is acknowledged at once.
	ackEvery    = 4 << 10
	frameHeader = 12
	// maxFrame is yamux's window for one stream.
	maxFrame = 256 << 10
)

var (
	errSilent = fmt.Errorf("nothing heard for %s", silenceLimit)
	errDeaf   = errors.New("the other end does not read")
)

// wire carries yamux's bytes in WebSocket messages. Each message starts with an acknowledgement;
// one that holds nothing else is a heartbeat. An idle wire has no goroutine, and no large buffer.
type wire struct {
	ws     *websocket.Conn
	raw    *socket
	credit *credit
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer

	received, reported atomic.Uint64

	in  inbox
	out outbox
}

func newWire(ws *websocket.Conn, raw *socket) *wire {
	ws.SetReadLimit(-1) // messages are streamed, and yamux's windows bound what is kept
	w := &wire{ws: ws, raw: raw, credit: newCredit()}
	w.ctx, w.cancel = context.WithCancelCause(context.Background())
	w.out.mu.Lock()
	defer w.out.mu.Unlock()
	w.out.last = time.Now()
	w.timer = time.AfterFunc(machine.LinkStretch*heartbeat, w.tick)
	return w
}

// tick fails a wire that is silent or stuck, and sends a heartbeat on an idle one.
func (w *wire) tick() {
	heartbeat, silenceLimit := machine.LinkStretch*heartbeat, machine.LinkStretch*silenceLimit
	patience := silenceLimit - w.raw.silence()
	if patience <= 0 {
		w.fail(errSilent)
	}
	w.out.mu.Lock()
	idle := time.Since(w.out.last)
	if w.out.direct && idle > silenceLimit {
		w.fail(errDeaf)
	}
	if w.ctx.Err() != nil {
		w.out.mu.Unlock()
		return
	}
	w.timer.Reset(min(patience, heartbeat-idle%heartbeat))
	beat := idle >= heartbeat && w.out.claim()
	w.out.mu.Unlock()
	if beat {
		w.drain()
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

// bodySize is the length that a yamux data frame's header announces, and 0 for any other.
func bodySize(header []byte) uint32 {
	if len(header) != frameHeader || header[1] != 0 {
		return 0
	}
	return binary.BigEndian.Uint32(header[8:])
}
