package budget

import (
	"context"
	"time"
)

// The sizes up to which a message is free.
const (
	freeUpload  = 16 << 10
	freeRequest = 64 << 10 // by weight
	freeResult  = 32 << 10
)

// MaxWeight is the most that one request is charged, so that it fits an empty account.
const MaxWeight = 24 << 20

type claimKey struct{}

// A claim is all that one request holds.
type claim struct {
	account *Account
	held    amount
	closed  bool
}

// Open charges to the account whatever is taken through the returned context, until end is called.
// A context with no claim, or with one that has ended, has no limit.
func Open(ctx context.Context, account *Account) (_ context.Context, end func()) {
	c := &claim{account: account}
	return context.WithValue(ctx, claimKey{}, c), c.close
}

// Opened reports whether ctx comes from [Open].
func Opened(ctx context.Context) bool { return claimOf(ctx) != nil }

// SameAccount reports whether two contexts charge one account.
func SameAccount(one, other context.Context) bool {
	a, b := claimOf(one), claimOf(other)
	return a != nil && b != nil && a.account == b.account
}

func claimOf(ctx context.Context) *claim {
	c, _ := ctx.Value(claimKey{}).(*claim)
	return c
}

func (c *claim) close() {
	c.account.mu.Lock()
	defer c.account.mu.Unlock()
	c.giveLocked(c.held, c.held.total > 0)
	c.closed = true
}

// giveLocked returns room to the account. Progress is set if a whole message is done with.
func (c *claim) giveLocked(room amount, progress bool) {
	if c.closed || room == (amount{}) {
		return
	}
	a := c.account
	c.held = c.held.minus(room)
	a.held = a.held.minus(room)
	a.turnover += room.total
	if progress {
		a.progressed, a.stalled = time.Now(), false
	}
	a.freed.Raise()
}

// A Hold is the room of one message. A nil one holds nothing, and its methods are safe.
type Hold struct {
	claim *claim
	held  amount
}

// takeLocked adds to the hold, if there is room now.
func (h *Hold) takeLocked(more amount) bool {
	c := h.claim
	if c.closed {
		return true
	}
	if !c.account.fitsLocked(more) {
		return false
	}
	h.held = h.held.plus(more)
	c.held = c.held.plus(more)
	c.account.held = c.account.held.plus(more)
	c.account.turnover += more.total
	return true
}

func take(ctx context.Context, room amount, how manner) (*Hold, error) {
	c := claimOf(ctx)
	if c == nil {
		return nil, nil
	}
	h := &Hold{claim: c}
	if how != givesUp {
		return h, c.account.acquire(ctx, how, func() bool { return h.takeLocked(room) })
	}
	c.account.mu.Lock()
	defer c.account.mu.Unlock()
	if !h.takeLocked(room) {
		return nil, ErrFull
	}
	return h, nil
}

// Upload waits for room to read a request's body.
func Upload(ctx context.Context, size int) (*Hold, error) {
	if size <= freeUpload {
		return nil, nil
	}
	return take(ctx, amount{uploads: size}, waits)
}

// Request waits for room to serve a request, whose weight is the memory that this may take.
func Request(ctx context.Context, weight int) error {
	if weight <= freeRequest {
		return nil
	}
	weight = min(weight, MaxWeight)
	_, err := take(ctx, amount{total: weight, unfinished: weight}, waits)
	return err
}

// Headers takes room for a request's large headers. It does not wait, since they are in memory already.
func Headers(ctx context.Context, weight int) error {
	_, err := take(ctx, amount{total: weight, unfinished: weight}, givesUp)
	return err
}

// Result waits for room to read a result.
func Result(ctx context.Context, size int) (*Hold, error) {
	if size <= freeResult {
		return nil, nil
	}
	return take(ctx, amount{total: size}, waitsIfFew)
}

// Work waits for room to make a result in this process.
func Work(ctx context.Context, size int) (*Hold, error) {
	if size <= freeResult {
		return nil, nil
	}
	return take(ctx, amount{total: size}, waits)
}

// Cover takes room for a result that is in memory already, unless that was done as it was read. It does not wait.
func Cover(ctx context.Context, size int) error {
	c := claimOf(ctx)
	if size <= freeResult || c == nil {
		return nil
	}
	c.account.mu.Lock()
	size -= c.held.total - c.held.unfinished
	c.account.mu.Unlock()
	if size <= freeResult {
		return nil
	}
	_, err := take(ctx, amount{total: size}, givesUp)
	return err
}

// Notification takes room for one that must wait for its reader. It does not wait.
func Notification(ctx context.Context, size int) (*Hold, error) {
	return take(ctx, amount{notifications: size}, givesUp)
}

// Release gives the room back before the request ends.
func (h *Hold) Release() {
	if h == nil {
		return
	}
	h.claim.account.mu.Lock()
	defer h.claim.account.mu.Unlock()
	h.claim.giveLocked(h.held, h.held.notifications == 0)
	h.held = amount{}
}

// Shrink keeps only the room of a result that is whole at this size.
func (h *Hold) Shrink(size int) {
	if h == nil {
		return
	}
	h.claim.account.mu.Lock()
	defer h.claim.account.mu.Unlock()
	kept := amount{total: min(size, h.held.total)}
	h.claim.giveLocked(h.held.minus(kept), false)
	h.held = kept
}

// MoveTo charges a whole result to ctx's request instead. It waits for room if that has another account.
func (h *Hold) MoveTo(ctx context.Context) error {
	if h == nil {
		return nil
	}
	from, to := h.claim, claimOf(ctx)
	defer h.Release()
	if to == nil || to.account != from.account {
		_, err := Result(ctx, h.held.total)
		return err
	}
	from.account.mu.Lock()
	defer from.account.mu.Unlock()
	if !from.closed && !to.closed {
		from.held, to.held = from.held.minus(h.held), to.held.plus(h.held)
		h.held = amount{}
	}
	return nil
}
