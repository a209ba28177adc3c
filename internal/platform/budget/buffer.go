package budget

import (
	"bytes"
	"context"
	"errors"
)

// ErrTooLong means that a buffer would pass its limit.
var ErrTooLong = errors.New("the message is too long")

// A Buffer gathers a result of unknown length, and takes room before it grows.
type Buffer struct {
	ctx   context.Context
	limit int
	data  []byte
	hold  *Hold
}

// NewBuffer returns a buffer for messages of up to limit bytes, charged through ctx.
func NewBuffer(ctx context.Context, limit int) *Buffer { return &Buffer{ctx: ctx, limit: limit} }

// Bytes is what has been written so far.
func (b *Buffer) Bytes() []byte { return b.data }

// Write may wait for room. It fails with [ErrTooLong] or [ErrFull], and then adds nothing.
func (b *Buffer) Write(part []byte) (int, error) {
	need := len(b.data) + len(part)
	if need > b.limit {
		return 0, ErrTooLong
	}
	if need > cap(b.data) {
		size := b.sizeFor(need)
		if err := b.reserve(size); err != nil {
			return 0, err
		}
		b.data = append(make([]byte, 0, size), b.data...)
	}
	b.data = append(b.data, part...)
	return len(part), nil
}

// sizeFor grows in few steps, the last of which is the limit, so that little garbage is left.
func (b *Buffer) sizeFor(need int) int {
	if need <= freeResult {
		return min(max(need, 2*cap(b.data)), freeResult)
	}
	size := b.limit
	for size/4 >= need {
		size /= 4
	}
	return size
}

// reserve takes room for this size, or else for the limit, after which the buffer never waits again.
func (b *Buffer) reserve(size int) error {
	c := claimOf(b.ctx)
	if size <= freeResult || c == nil {
		return nil
	}
	if b.hold == nil {
		b.hold = &Hold{claim: c}
	}
	h := b.hold
	return c.account.acquire(b.ctx, waitsIfFew, func() bool {
		step, rest := size-h.held.total, b.limit-h.held.total
		return step <= 0 || h.takeLocked(amount{total: step, unfinished: step}) || h.takeLocked(amount{total: rest})
	})
}

// Take returns the message and its room, and leaves the buffer empty.
func (b *Buffer) Take() ([]byte, *Hold) {
	data, hold := b.data, b.hold
	b.data, b.hold = nil, nil
	// The largest size is not trimmed, since its copy would be large too, and uncharged.
	if cap(data) > freeResult && cap(data) < b.limit && len(data) <= cap(data)/2 {
		data = bytes.Clone(data)
	}
	hold.Shrink(cap(data))
	return data, hold
}

// Discard empties the buffer, and gives its room back.
func (b *Buffer) Discard() {
	b.hold.Shrink(0)
	b.data, b.hold = nil, nil
}
