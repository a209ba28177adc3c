package operation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/delivery"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/panics"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

// maxUnsaved bounds the urgent operations that are remembered while the journal cannot be written.
const maxUnsaved = 1024

// A Run is one running operation. It outlives its callers once it has been sent.
type Run struct {
	// Wanted ends when no further attempt should start.
	Wanted context.Context
	// Alive ends when an attempt under way must be given up.
	Alive context.Context

	tracker *Tracker
	op      journal.Operation // as it was begun
	keys    []string
	urgent  bool
	rush    *journal.Rush // nil unless its call is Urgent
	owed    bool          // its outcome is to be kept until it is delivered
	giveUp  context.CancelFunc
	done    chan struct{}

	// These belong to its goroutine until done closes.
	begun, written bool
	outcome        Outcome

	mu        sync.Mutex
	callers   []context.Context // those who wait
	sent      bool              // an attempt is under way, or one went unanswered
	deserted  bool              // a caller left without its outcome
	abandoned bool              // every caller did
	delivered bool
	ended     journal.State
	endedAt   time.Time
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func (t *Tracker) start(ctx context.Context, c *Call, rush *journal.Rush) (*Run, error) {
	r := &Run{
		Alive: t.alive, tracker: t, keys: c.keys(), urgent: c.Urgent || c.Sound, owed: c.retryable(),
		callers: []context.Context{ctx}, done: make(chan struct{}), rush: rush,
		op: journal.Operation{
			ID: newID(), Service: c.Service, Method: fmt.Sprintf("%.128s", c.Method), Key: c.Key, User: c.User, Room: c.Room,
			Device: c.Device, Arguments: c.Shown, RepeatOf: c.RepeatOf, Idempotent: c.Idempotent, Sound: c.Sound,
			Started: machine.Now().UTC().Truncate(time.Millisecond), State: journal.Pending, Fingerprint: c.fingerprint, Digest: c.digest,
		},
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open.Err() != nil {
		return nil, tool.Faultf(tool.Unavailable, "comstar is shutting down")
	}
	r.Wanted, r.giveUp = context.WithCancel(t.open)
	t.byDigest[c.digest] = append(t.byDigest[c.digest], r)
	for _, key := range r.keys {
		t.byKey[key] = r
	}
	act, ask := c.Act, c.Ask
	t.working.Go(func() { r.run(act, ask) })
	return r, nil
}

// Operation is the run's record as it was begun. Its id is the key that a device gets.
func (r *Run) Operation() journal.Operation { return r.op }

// Begin puts the operation on disk, unless it is there. After a fault, the device must not be touched.
func (r *Run) Begin() *tool.Fault {
	if r.begun {
		return nil
	}
	save := r.tracker.journal.Save
	if r.rush != nil {
		save = r.rush.Save
	}
	err := save(r.op, r.keys...)
	r.written = err == nil
	r.begun = r.written || r.urgent
	if r.begun {
		return nil
	}
	return tool.Faultf(tool.Unavailable, "nothing was done, since the journal cannot be written: %s", err).
		WithHint("free some space on the disk that holds the data folder")
}

// Send is called before each attempt. It returns false if every caller has left.
func (r *Run) Send() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Wanted.Err() != nil {
		return false
	}
	r.sent = true
	return true
}

// Unsend says that every attempt so far is known to have done nothing.
func (r *Run) Unsend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = false
}

// run takes an operation from intent to outcome.
func (r *Run) run(act func(*Run) Outcome, ask func(context.Context, journal.Operation) Outcome) {
	t := r.tracker
	defer r.giveUp()
	outcome := r.attempt(act)
	if outcome.State == journal.Unknown && ask != nil {
		outcome = ask(t.alive, outcome.Operation)
	}
	if outcome.State == journal.Committed {
		t.answers.put(outcome.ID, outcome.Answer)
	}
	r.outcome = outcome
	err := r.save()

	r.mu.Lock()
	r.ended, r.endedAt = outcome.State, time.Now()
	r.mu.Unlock()
	t.finish(r, err)
	close(r.done)

	if outcome.State == journal.Unknown {
		t.log.Warn("an operation's outcome is unknown; `comstar reconcile --list` shows it",
			"operation", r.op.ID, "service", r.op.Service, "method", r.op.Method)
		if t.OnUnknown != nil {
			t.OnUnknown()
		}
	}
}

// attempt turns a panic into an unknown outcome, since the device may have been told.
func (r *Run) attempt(act func(*Run) Outcome) (outcome Outcome) {
	defer r.rush.End() // if it never began
	defer func() {
		if cause := recover(); cause != nil {
			panics.Log(r.tracker.log, "operation "+r.op.ID, cause)
			outcome = Unknown(r.op, "comstar failed while it ran; its log has the cause")
		}
	}()
	return act(r)
}

// save writes the outcome. A call that was turned away before the device was asked leaves no record.
func (r *Run) save() error {
	o, j := r.outcome, r.tracker.journal
	turnedAway := o.State == journal.Failed && (o.Refusal.Code == tool.PermissionDenied || o.Refusal.Code == tool.InvalidParams)
	switch {
	case !r.begun, !o.HoldsKey() && !r.written:
		return nil
	case turnedAway:
		return j.Remove(o.ID)
	case o.State == journal.Failed:
		return j.Save(o.Operation)
	}
	keys := r.keys
	r.mu.Lock()
	if r.owed && o.State == journal.Committed && !r.delivered {
		keys = append(slices.Clone(keys), undeliveredKey(o.Digest, o.ID))
	}
	r.mu.Unlock()
	return j.Save(o.Operation, keys...)
}

// finish forgets a run, unless the disk refused its outcome: then it answers from memory until the disk takes it.
func (t *Tracker) finish(r *Run, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finished++
	if t.finished%trimEvery == 0 {
		t.tidySoon()
	}
	if err == nil || !r.outcome.HoldsKey() {
		t.forgetLocked(r)
	}
	if err == nil {
		return
	}
	if len(t.unsaved) == 0 {
		t.log.Error("cannot write an outcome to the journal, and will keep trying; free some disk space", "operation", r.op.ID, "why", err)
	}
	t.unsaved = append(t.unsaved, r)
	oldest := slices.IndexFunc(t.unsaved, func(r *Run) bool { return !r.written })
	if len(t.unsaved) > maxUnsaved && oldest >= 0 {
		t.forgetLocked(t.unsaved[oldest])
		t.unsaved = slices.Delete(t.unsaved, oldest, oldest+1)
	}
	t.tidySoon()
}

func (t *Tracker) forgetLocked(r *Run) {
	for _, key := range r.keys {
		if t.byKey[key] == r {
			delete(t.byKey, key)
		}
	}
	removeFrom(t.byDigest, r.op.Digest, r)
}

func removeFrom[T comparable](lists map[string][]T, key string, item T) {
	lists[key] = slices.DeleteFunc(lists[key], func(other T) bool { return other == item })
	if len(lists[key]) == 0 {
		delete(lists, key)
	}
}

// willDoNothing reports whether the run is certain to end with nothing done.
func (r *Run) willDoNothing() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.willDoNothingLocked()
}

func (r *Run) willDoNothingLocked() bool {
	return (r.ended == journal.Failed && !r.outcome.Spent) || (r.abandoned && !r.sent)
}

// join adds a caller, unless the run will do nothing.
func (r *Run) join(ctx context.Context) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.willDoNothingLocked() {
		return false
	}
	if r.ended == "" {
		r.callers = append(r.callers, ctx)
	}
	return true
}

// awaitsRetry reports whether an identical call could be meant for this run.
func (r *Run) awaitsRetry(keyed bool, window time.Duration) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	recent := time.Since(r.endedAt) < window
	switch r.ended {
	case "":
		return r.deserted || slices.ContainsFunc(r.callers, delivery.Gone)
	case journal.Committed:
		return recent && !keyed && r.deserted && !r.delivered
	case journal.Unknown:
		return recent || (!keyed && !r.op.Sound)
	}
	return false
}

func (r *Run) wasAbandoned() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.abandoned
}

// leave removes a caller who has no outcome, and reports whether the operation may yet happen.
func (r *Run) leave(ctx context.Context) (possible bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deserted = true
	if i := slices.Index(r.callers, ctx); i >= 0 {
		r.callers = slices.Delete(r.callers, i, i+1)
	}
	if len(r.callers) == 0 {
		r.abandoned = true
		r.giveUp()
	}
	return r.sent || !r.abandoned
}

// await returns the outcome, or what is known when ctx ends. One who stays waits for the outcome all the same.
func (r *Run) await(ctx context.Context, stay bool) Outcome {
	select {
	case <-r.done:
	case <-ctx.Done():
	}
	select {
	case <-r.done: // an outcome beats a deadline that came with it
		return r.outcome
	default:
	}
	possible := r.leave(ctx)
	switch {
	case stay:
		<-r.done
		return r.outcome
	case !possible:
		return refuse(tool.Faultf(tool.Unavailable, "%s was busy or unreachable until the deadline; nothing was done", r.op.Service))
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Unknown(r.op, "the device did not answer in time")
	}
	return Unknown(r.op, "the call was ended while it ran")
}
