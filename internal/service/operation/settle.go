package operation

import (
	"context"
	"encoding/json"
	"fmt"

	"comstar/internal/platform/delivery"
	"comstar/internal/platform/machine"
	"comstar/internal/service/journal"
)

// AskDevice asks a device about an unknown operation, and reports whether that is now settled.
func (t *Tracker) AskDevice(ctx context.Context, op journal.Operation, ask func(context.Context, journal.Operation) Outcome) bool {
	known := ask(ctx, op)
	if known.State == journal.Unknown {
		return false
	}
	var keys []string
	if known.State == journal.Committed && op.Digest != "" {
		keys = append(keys, undeliveredKey(op.Digest, op.ID)) // its caller has only heard UNKNOWN
		t.answers.put(op.ID, known.Answer)
	}
	if err := t.settle(known.Operation, keys...); err != nil {
		stored, _ := t.journal.ByID(op.ID)
		return stored != nil && stored.State != journal.Unknown
	}
	t.log.Info("the device settled an unknown operation", "operation", op.ID, "state", known.State)
	return true
}

// settle stores an outcome, unless the operation already has one.
func (t *Tracker) settle(op journal.Operation, keys ...string) error {
	defer t.locks.hold("", op.Digest)() // so that no call sees it neither in doubt nor undelivered
	t.settling.Lock()
	defer t.settling.Unlock()
	stored, err := t.journal.ByID(op.ID)
	if err != nil {
		return err
	}
	if stored == nil || stored.State != journal.Unknown {
		return fmt.Errorf("operation %s is not in doubt; `comstar operations` shows its state", op.ID)
	}
	return t.journal.Save(op, keys...)
}

// Resolve settles an unknown operation on a person's decision, and returns it.
func (t *Tracker) Resolve(id string, happened bool) (journal.Operation, error) {
	stored, err := t.journal.ByID(id)
	if err != nil {
		return journal.Operation{}, err
	}
	if stored == nil {
		return journal.Operation{}, fmt.Errorf("there is no operation %.64q; `comstar reconcile --list` shows those in doubt", id)
	}
	op := *stored
	op.State, op.Cause, op.Verdict = journal.Failed, "settled by the operator", true
	if happened {
		op.State, op.Cause, op.Output = journal.Committed, "", json.RawMessage("{}")
	}
	var keys []string
	told, err := t.journal.ByKey(toldKey(id))
	if err != nil {
		return op, err
	}
	if happened && told == nil && op.Digest != "" {
		keys = append(keys, undeliveredKey(op.Digest, id)) // its caller has heard nothing, and may be about to retry
	}
	if err := t.settle(op, keys...); err != nil {
		return op, err
	}
	t.log.Info("the operator settled an unknown operation", "operation", id, "state", op.State)
	return op, nil
}

// noteTold records that a caller knows of an unknown outcome, so that its call after a person has settled that is a new one.
func (t *Tracker) noteTold(ctx context.Context, o Outcome) {
	if o.State != journal.Unknown || delivery.Gone(ctx) {
		return
	}
	if told, err := t.journal.ByKey(toldKey(o.ID)); told == nil && err == nil {
		_ = t.journal.Bind(toldKey(o.ID), o.ID) // without it, there is one replay too many
	}
}

// Withdraw starts no further attempt at the relayed call with this key, and reports whether there is one.
func (t *Tracker) Withdraw(key string) bool {
	t.mu.Lock()
	run := t.byKey[key]
	t.mu.Unlock()
	if run == nil {
		return false
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	run.giveUp()
	return true
}

// Relayed returns the operation that has the hub's key, or nil. If there is none and
// mayDeny allows, it writes down that there never will be, and returns that as failed.
func (t *Tracker) Relayed(key string, mayDeny func() (bool, error)) (*journal.Operation, error) {
	defer t.locks.hold(key, "")()
	t.mu.Lock()
	run := t.byKey[key]
	t.mu.Unlock()
	if run != nil {
		return &run.op, nil
	}
	op, err := t.journal.ByKey(key)
	if op != nil || err != nil {
		return op, err
	}
	if sure, err := mayDeny(); !sure {
		return nil, err
	}
	never := journal.Operation{
		ID: newID(), Key: key, Arguments: json.RawMessage("{}"), Started: machine.Now().UTC(),
		State: journal.Failed, Cause: "the order never arrived", Fingerprint: journal.Tombstone,
	}
	if err := t.journal.Save(never, key); err != nil {
		return nil, err
	}
	return &never, nil
}
