// Package logbatch lets the log lines that nobody waits for leave together, a moment later.
// It drops none and keeps their order. Any other line is written at once, after those that wait.
package logbatch

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxWait is how long a line may wait, and so what a killed process can lose.
	maxWait = 10 * time.Millisecond
	// maxWaiting is how many bytes may. Past it, whoever logs waits for the write.
	maxWaiting = 16 << 10
)

type mayWaitKey struct{}

// MayWait marks the lines that are logged with the returned context.
func MayWait(ctx context.Context) context.Context { return context.WithValue(ctx, mayWaitKey{}, true) }

// New returns a logger of text lines. Call flush before the program ends.
func New(to io.Writer, options *slog.HandlerOptions) (_ *slog.Logger, flush func()) {
	b := &batch{to: to}
	return slog.New(handler{slog.NewTextHandler(b, options), b}), func() { _ = b.flush() }
}

type handler struct {
	slog.Handler
	batch *batch
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	err := h.Handler.Handle(ctx, record)
	if ctx.Value(mayWaitKey{}) == nil {
		return errors.Join(err, h.batch.flush())
	}
	h.batch.flushSoon()
	return err
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.batch}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.batch}
}

// A batch writes whole lines only, and goes on after a write that failed.
type batch struct {
	to  io.Writer
	due atomic.Bool // a timer will flush

	mu      sync.Mutex
	waiting []byte
}

func (b *batch) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, line...)
	if len(b.waiting) > maxWaiting {
		return len(line), b.flushLocked()
	}
	return len(line), nil
}

func (b *batch) flushSoon() {
	if b.due.CompareAndSwap(false, true) {
		time.AfterFunc(maxWait, func() {
			b.due.Store(false)
			_ = b.flush()
		})
	}
}

func (b *batch) flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.flushLocked()
}

func (b *batch) flushLocked() error {
	if len(b.waiting) == 0 {
		return nil
	}
	_, err := b.to.Write(b.waiting)
	b.waiting = b.waiting[:0]
	return err
}
