package operation

import (
	"context"
	"maps"
	"slices"
	"time"

	"comstar/internal/platform/delivery"
	"comstar/internal/platform/wakeup"
	"comstar/internal/service/journal"
)

// deliveryWait is how long a call waits to learn whether an identical one's answer has arrived.
const deliveryWait = time.Second

// A handover is one caller's claim on an operation's outcome, until it is known whether that arrived.
type handover struct {
	id, digest string
	keyless    bool
	run        *Run // nil if the outcome came from the journal
	caller     context.Context
	settled    chan struct{}

	// These are guarded by the tracker's mu.
	answered  bool // the caller was there to be given the outcome
	delivered bool // and the journal has yet to learn it
	refused   bool // the disk refused that
}

func (t *Tracker) beginHandover(ctx context.Context, op journal.Operation, run *Run) *handover {
	h := &handover{
		id: op.ID, digest: op.Digest, keyless: op.Key == "" && op.RepeatOf == "", run: run, caller: ctx, settled: make(chan struct{}),
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.handovers[h.digest] = append(t.handovers[h.digest], h)
	return h
}

// handOver ends the claim once the outcome's fate is known. Only a success is ever owed.
func (t *Tracker) handOver(ctx context.Context, h *handover, outcome Outcome) {
	switch {
	case h == nil:
	case outcome.State != journal.Committed || delivery.Gone(ctx):
		t.endHandover(h, false)
	default:
		t.mu.Lock()
		h.answered = true
		t.mu.Unlock()
		delivery.Notify(ctx, func(delivered bool) { t.endHandover(h, delivered) })
	}
}

func (t *Tracker) endHandover(h *handover, delivered bool) {
	if h == nil {
		return
	}
	defer close(h.settled)
	if h.run != nil {
		h.run.noteDelivery(delivered)
	}
	if delivered && h.keyless {
		t.answers.drop(h.id)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	h.delivered = delivered
	switch {
	case !delivered:
		removeFrom(t.handovers, h.digest, h)
	case t.open.Err() != nil:
		h.refused = true // left for Close
	default:
		t.working.Go(func() { t.recordDelivery(h) })
	}
}

func (r *Run) noteDelivery(delivered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delivered = r.delivered || delivered
	r.deserted = r.deserted || !delivered
}

func (t *Tracker) recordDelivery(h *handover) {
	err := t.journal.Unbind(undeliveredKey(h.digest, h.id))
	defer t.locks.hold("", h.digest)() // so that no call sees the key, and then misses the handover
	t.mu.Lock()
	defer t.mu.Unlock()
	h.refused = err != nil && (h.run == nil || h.run.written)
	if h.refused {
		t.tidySoon()
	} else {
		removeFrom(t.handovers, h.digest, h)
	}
}

// awaitDeliveries lets the answers to identical calls arrive, and returns those that have not.
func (t *Tracker) awaitDeliveries(ctx context.Context, c *Call) (overdue []*handover) {
	if c.Key != "" || c.RepeatOf != "" || !c.retryable() {
		return nil
	}
	t.mu.Lock()
	handovers := slices.Clone(t.handovers[c.digest])
	t.mu.Unlock()
	return awaitAll(ctx, handovers)
}

func (t *Tracker) awaitHandovers() {
	awaitAll(context.Background(), t.allHandovers())
}

func (t *Tracker) allHandovers() []*handover {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Values(t.handovers))...)
}

// awaitAll waits for those handovers whose operation has ended.
func awaitAll(ctx context.Context, handovers []*handover) (overdue []*handover) {
	handovers = slices.DeleteFunc(handovers, func(h *handover) bool { return h.run != nil && !wakeup.Closed(h.run.done) })
	if len(handovers) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryWait)
	defer cancel()
	for _, h := range handovers {
		select {
		case <-h.settled:
		case <-ctx.Done():
		}
	}
	return slices.DeleteFunc(handovers, func(h *handover) bool { return wakeup.Closed(h.settled) })
}

// undelivered finds the oldest success of this very call that has reached nobody, and is on its way to nobody.
func (t *Tracker) undelivered(c *Call, overdue []*handover) (*journal.Operation, error) {
	window := t.window()
	owed, err := t.journal.ByKeyPrefix(undeliveredKey(c.digest, ""), window)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, op := range owed {
		claims := func(h *handover) bool {
			onItsWay := (h.answered || !delivery.Gone(h.caller)) && !slices.Contains(overdue, h)
			return h.id == op.ID && (h.delivered || onItsWay)
		}
		if t.journal.SinceChange(op) < window && !slices.ContainsFunc(t.handovers[c.digest], claims) {
			return &op, nil
		}
	}
	return nil, err
}
