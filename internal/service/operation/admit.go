package operation

import (
	"context"
	"slices"

	"comstar/internal/platform/delivery"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

// A match is the operation that answers a call: one running, or one in the journal.
type match struct {
	run    *Run
	stored *journal.Operation
	reason reason
	// ending is a run that must end before the call is looked at again.
	ending   *Run
	handover *handover
	repeatOf string
}

type reason int

const (
	fresh     reason = iota
	byKey            // the call has the operation's key
	byRepeat         // the call repeats what the operation repeated
	byContent        // the call is identical, and the operation's caller has not learnt its outcome
)

func (m match) found() bool { return m.run != nil || m.stored != nil || m.ending != nil }

// Do runs a call, unless an earlier one answers it.
func (t *Tracker) Do(ctx context.Context, call Call) Outcome {
	c := &call
	if len(c.Key) > MaxKey || len(c.RepeatOf) > MaxKey {
		return refuse(tool.Faultf(tool.InvalidParams, "%s and %s take text of up to %d bytes", KeyArgument, RepeatArgument, MaxKey))
	}
	c.Room = t.rooms.Load().ID(c.Room)
	c.identify(t.digests)
	for {
		found, err := t.admit(ctx, c, t.awaitDeliveries(ctx, c))
		if err != nil {
			outcome := refuse(tool.AsFault(err, tool.Unavailable))
			outcome.key = c.Key
			return outcome
		}
		outcome, final := t.follow(ctx, c, found)
		if final {
			outcome.key, outcome.repeats = c.Key, c.RepeatOf != ""
			t.noteTold(ctx, outcome)
			t.handOver(ctx, found.handover, outcome)
			return outcome
		}
		t.endHandover(found.handover, false)
	}
}

func refuse(fault *tool.Fault) Outcome { return Refuse(journal.Operation{}, fault) }

// admit finds the operation that a call repeats, or else starts one. Overdue are handovers that count as failed.
func (t *Tracker) admit(ctx context.Context, c *Call, overdue []*handover) (match, error) {
	defer t.locks.hold(c.callerKey(), c.digest)()
	if ctx.Err() != nil || delivery.Gone(ctx) { // its retry may have overtaken it
		return match{}, tool.Faultf(tool.Unavailable, "the call ended before it was sent")
	}
	found, err := t.earlierOrNew(ctx, c, overdue)
	switch {
	case err != nil || !c.retryable():
	case found.run != nil:
		found.handover = t.beginHandover(ctx, found.run.op, found.run)
	case found.stored != nil && found.stored.State == journal.Committed:
		found.handover = t.beginHandover(ctx, *found.stored, nil)
	}
	return found, err
}

// earlierOrNew needs the call's locks. An urgent call's rush begins after those, since their holders may be writing.
func (t *Tracker) earlierOrNew(ctx context.Context, c *Call, overdue []*handover) (match, error) {
	var rush *journal.Rush
	if c.Urgent {
		rush = t.journal.Rush()
	}
	defer func() { rush.End() }()
	found, err := t.earlier(ctx, c, overdue)
	if err != nil || found.found() {
		return found, err
	}
	found.run, err = t.start(ctx, c, rush)
	if err == nil {
		rush = nil // the run ends it
	}
	return found, err
}

func (t *Tracker) earlier(ctx context.Context, c *Call, overdue []*handover) (match, error) {
	found, err := t.holder(ctx, c, c.callerKey())
	if err != nil || found.found() || !c.retryable() {
		return found, err
	}
	if c.RepeatOf != "" {
		return t.repeated(ctx, c)
	}
	if run := t.deserted(ctx, c, ""); run != nil {
		return match{run: run, reason: byContent}, nil
	}
	if c.Key == "" {
		stored, err := t.undelivered(c, overdue)
		if err != nil || stored != nil {
			return match{stored: stored, reason: byContent}, err
		}
	}
	return t.heldBackBy(c)
}

// holder finds the operation that holds a key. One that failed holds none.
func (t *Tracker) holder(ctx context.Context, c *Call, key string) (match, error) {
	if key == "" {
		return match{}, nil
	}
	misused := func() error {
		if key == repeatKey(c.RepeatOf) {
			return badRepeat()
		}
		return tool.Faultf(tool.InvalidParams, "this %s was used with another method or other arguments", KeyArgument).
			WithHint("use a new key for a new action")
	}
	t.mu.Lock()
	run := t.byKey[key]
	t.mu.Unlock()
	switch {
	case run == nil:
	case run.willDoNothing():
		return match{ending: run}, nil // or its record, written late, would take the key from its successor
	case !c.is(run.op):
		return match{}, misused()
	case run.join(ctx):
		return match{run: run, reason: byKey}, nil
	default:
		return match{ending: run}, nil
	}
	stored, err := t.journal.ByKey(key)
	switch {
	case stored == nil || !stored.HoldsKey():
		return match{}, err
	case !c.is(*stored):
		return match{}, misused()
	}
	return match{stored: stored, reason: byKey}, nil
}

func badRepeat() *tool.Fault {
	return tool.Faultf(tool.InvalidParams, "%s takes an operation of this user, with this method and these arguments", RepeatArgument).
		WithHint("leave it out")
}

// repeated lets a call with repeat_of act once, unless another operation has come into doubt since the one that it names.
func (t *Tracker) repeated(ctx context.Context, c *Call) (match, error) {
	found, err := t.holder(ctx, c, repeatKey(c.RepeatOf))
	if err != nil || found.found() {
		found.reason = byRepeat
		return found, err
	}
	named, err := t.find(c, c.RepeatOf)
	if err != nil {
		return match{}, err
	}
	if run := t.deserted(ctx, c, c.RepeatOf); run != nil {
		return match{run: run, reason: byContent}, nil
	}
	found, err = t.heldBackBy(c)
	valid := named != nil && c.is(*named)
	switch {
	case err != nil:
		return match{}, err
	case found.found() && (!valid || found.stored.Started.After(named.Started)):
		return found, nil
	case !valid:
		return match{}, badRepeat()
	}
	return match{}, nil
}

// find looks for an operation among the running ones like this call, and then in the journal.
func (t *Tracker) find(c *Call, id string) (*journal.Operation, error) {
	for _, run := range t.running(c) {
		if run.op.ID == id {
			return &run.op, nil
		}
	}
	return t.journal.ByID(id)
}

func (t *Tracker) running(c *Call) []*Run {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.byDigest[c.digest])
}

// deserted joins the latest identical run whose caller left without its outcome, if that began after the one with this id.
func (t *Tracker) deserted(ctx context.Context, c *Call, after string) *Run {
	for _, run := range slices.Backward(t.running(c)) {
		if run.op.ID == after {
			break
		}
		if run.awaitsRetry(c.Key != "", t.window()) && run.join(ctx) {
			return run
		}
	}
	return nil
}

// heldBackBy finds the latest identical operation whose unknown outcome holds the call back.
func (t *Tracker) heldBackBy(c *Call) (match, error) {
	unsettled, err := t.journal.Unsettled(c.fingerprint)
	if err != nil {
		return match{}, err
	}
	for _, op := range unsettled {
		lasting := c.Key == "" && !op.Sound
		if op.State == journal.Unknown && c.is(op) && (lasting || t.journal.SinceChange(op) < t.window()) {
			latest, err := t.latestRepeat(op.ID)
			return match{stored: &op, reason: byContent, repeatOf: latest}, err
		}
	}
	return match{}, nil
}

// latestRepeat follows an operation's repeats to the one that has not been repeated.
func (t *Tracker) latestRepeat(id string) (string, error) {
	for {
		next, err := t.journal.ByKey(repeatKey(id))
		if next == nil || !next.HoldsKey() {
			return id, err
		}
		id = next.ID
	}
}

// follow waits for a match's outcome. Unless that is final, the call is to be admitted again.
func (t *Tracker) follow(ctx context.Context, c *Call, found match) (outcome Outcome, final bool) {
	switch {
	case found.ending != nil:
		select {
		case <-found.ending.done:
		case <-ctx.Done():
		}
		return outcome, false
	case found.run != nil:
		outcome = found.run.await(ctx, c.Attended && found.reason == fresh)
		if found.reason != fresh && outcome.State == journal.Failed && !outcome.Spent && found.run.wasAbandoned() && ctx.Err() == nil {
			return outcome, false
		}
	default:
		outcome = Outcome{Operation: *found.stored, Answer: t.answers.get(found.stored.ID)}
		if outcome.State == journal.Unknown && c.Ask != nil && t.AskDevice(ctx, outcome.Operation, c.Ask) {
			return outcome, false
		}
		if outcome.State == journal.Pending { // it has just ended, or its outcome could not be written
			outcome = Unknown(outcome.Operation, "its outcome could not be written down")
		}
	}
	outcome.Replayed = found.reason != fresh
	outcome.heldBack = found.reason == byContent
	outcome.repeatOf = found.repeatOf
	if outcome.Replayed && found.reason != byKey && c.Key != "" && outcome.State == journal.Committed {
		t.spend(c, outcome.ID)
	}
	return outcome, true
}

// spend gives a key to the operation whose success answers it, so that it never acts later.
func (t *Tracker) spend(c *Call, id string) {
	defer t.locks.hold(c.callerKey(), "")()
	if err := t.journal.Bind(c.callerKey(), id); err != nil {
		t.log.Error("cannot write a key to the journal; free some disk space", "operation", id, "why", err)
	}
}
