package service

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"comstar/internal/caller"
	"comstar/internal/journal"
	"comstar/internal/tool"
)

// An intent is one call to a method, with its arguments checked.
type intent struct {
	service       *Service
	method        Method
	caller        caller.Caller
	arguments     tool.Values
	key, repeatOf string
	// fromHub is set on a terminal. The key is then the hub's operation, and the hub has looked for twins.
	fromHub bool
}

// owner is whose share of a queue the call takes. A terminal is told the user, and not the token.
func (in intent) owner() string {
	if in.fromHub {
		return in.caller.User
	}
	return in.caller.Token
}

// keyName is private to a user and a service.
func (in intent) keyName() string {
	if in.key == "" || in.fromHub {
		return in.key
	}
	return fmt.Sprintf("%q %q %q", in.caller.User, in.service.address(), in.key)
}

// describe returns the arguments as they may be stored, and their fingerprint. Secrets are
// in neither, since a short code could be found again from its hash.
func (in intent) describe() (arguments json.RawMessage, fingerprint string) {
	shown := maps.Clone(in.arguments)
	for _, f := range in.method.Input {
		if _, given := shown[f.Name]; given && f.Secret {
			shown[f.Name] = "(secret)"
		}
	}
	arguments, _ = json.Marshal(shown)
	fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %s", in.service.address(), in.method.Name, arguments)))
	if len(arguments) > maxStoredArguments {
		arguments, _ = json.Marshal(fmt.Sprintf("(%d bytes)", len(arguments)))
	}
	return arguments, fingerprint
}

const maxStoredArguments = 4 << 10

// mask hides the secret arguments in what a device said.
func (in intent) mask(text string) string {
	for _, f := range in.method.Input {
		if value, given := in.arguments[f.Name]; given && f.Secret && value != "" {
			text = strings.ReplaceAll(text, fmt.Sprint(value), "(secret)")
		}
	}
	return text
}

func (in intent) call(ctx context.Context) outcome {
	r := in.service.runtime
	found, err := r.admit(ctx, in)
	if err != nil {
		return refused(tool.AsFault(err, tool.Unavailable))
	}
	if found.running != nil {
		answer := found.running.await(ctx)
		answer.replayed = !found.fresh
		return answer
	}
	switch found.stored.State {
	case journal.Unknown:
		*found.stored = r.inquire(ctx, in.service, *found.stored)
	case journal.Pending:
		found.stored.State, found.stored.Cause = journal.Unknown, "its outcome could not be written down"
	}
	if found.stored.State == journal.Failed { // the device has just said that it never happened
		return in.call(ctx)
	}
	return outcome{Operation: *found.stored, replayed: true}
}

// A match is the operation that answers an intent: one running, or one in the journal.
type match struct {
	running *operation
	stored  *journal.Operation
	fresh   bool
}

func (m match) record() *journal.Operation {
	if m.running != nil {
		return &m.running.Operation
	}
	return m.stored
}

// admit finds the operation that a call repeats, or else starts one. The caller must await a running one.
func (r *Runtime) admit(ctx context.Context, in intent) (found match, err error) {
	arguments, fingerprint := in.describe()
	if in.method.SideEffect {
		defer r.locks.hold(in.keyName(), fingerprint)()
		if found, err = r.earlier(in, fingerprint); err != nil || found.record() != nil {
			return found, err
		}
	}
	op := newOperation(ctx, in, arguments, fingerprint)
	return match{running: op, fresh: true}, r.start(op)
}

func (r *Runtime) earlier(in intent, fingerprint string) (match, error) {
	found, err := r.byKey(in.keyName())
	if err != nil {
		return match{}, err
	}
	if record := found.record(); record != nil && record.Fingerprint != fingerprint {
		found.release()
		return match{}, tool.Faultf(tool.InvalidParams, "this %s was used with another method or other arguments", KeyArgument).
			WithHint("use a new key for a new action")
	} else if record != nil || in.method.Idempotent || in.fromHub {
		return found, nil
	}

	if found, err = r.twin(fingerprint); err != nil {
		return match{}, err
	}
	twin := found.record()
	if twin == nil || twin.ID == in.repeatOf {
		found.release()
		return match{}, r.checkRepeat(in, twin, fingerprint)
	}
	if in.key != "" { // so that this key, too, never acts once the twin is settled
		if err := r.bind(in.keyName(), found); err != nil {
			found.release()
			return match{}, fmt.Errorf("write to the journal: %w", err)
		}
	}
	return found, nil
}

func (r *Runtime) checkRepeat(in intent, twin *journal.Operation, fingerprint string) error {
	if in.repeatOf == "" || twin != nil {
		return nil
	}
	named, err := r.journal.ByID(in.repeatOf)
	if err == nil && (named == nil || named.Fingerprint != fingerprint) {
		return tool.Faultf(tool.InvalidParams, "%s takes an operation with this method and these arguments", RepeatArgument).WithHint("leave it out")
	}
	return err
}

// byKey finds the operation that holds a key. One that failed holds none.
func (r *Runtime) byKey(keyName string) (match, error) {
	if keyName == "" {
		return match{}, nil
	}
	r.mu.Lock()
	op := r.byKeyName[keyName]
	r.mu.Unlock()
	if op != nil && op.join() {
		return match{running: op}, nil
	} else if op != nil {
		<-op.done // or its intent, written late, would take the key from its successor
		return match{}, nil
	}
	stored, err := r.journal.ByKey(keyName)
	if stored == nil || (stored.State == journal.Failed && stored.Fingerprint != renounced) {
		return match{}, err
	}
	return match{stored: stored}, nil
}

// twin finds the latest operation with this fingerprint whose outcome its caller never learnt.
func (r *Runtime) twin(fingerprint string) (match, error) {
	r.mu.Lock()
	running := slices.Clone(r.byFingerprint[fingerprint])
	r.mu.Unlock()
	stored, err := r.journal.Doubtful(fingerprint)
	if err != nil {
		return match{}, err
	}
	for _, op := range slices.Backward(running) {
		if (stored == nil || stored.RepeatOf != op.ID) && op.doubted() && op.join() {
			return match{running: op}, nil
		}
	}
	return match{stored: stored}, nil
}

func (r *Runtime) bind(keyName string, found match) error {
	if op := found.running; op != nil {
		r.mu.Lock()
		if !op.forgotten {
			op.keyNames, r.byKeyName[keyName] = append(op.keyNames, keyName), op
		}
		r.mu.Unlock()
	}
	return r.journal.Bind(keyName, found.record().ID)
}

func (m match) release() {
	if m.running != nil {
		m.running.leave(false)
	}
}
