package service

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/driver"
	"comstar/internal/journal"
	"comstar/internal/service/schedule"
	"comstar/internal/tool"
)

// An operation is one running call. It outlives its callers once it has been sent.
type operation struct {
	journal.Operation // as it was begun
	intent            intent
	deadline          time.Time
	wanted            context.Context // ends when no further attempt should start
	giveUp            context.CancelFunc
	done              chan struct{}
	outcome           outcome // set before done closes

	keyNames  []string // guarded by the runtime's mu, as is forgotten
	forgotten bool

	mu       sync.Mutex
	waiters  int
	sent     bool // an attempt is under way, or one went unanswered
	deserted bool // a caller left without its outcome
	ended    journal.State
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func newOperation(ctx context.Context, in intent, arguments json.RawMessage, fingerprint string) *operation {
	op := &operation{intent: in, waiters: 1, done: make(chan struct{}), Operation: journal.Operation{
		ID: newID(), Service: in.service.Name, Method: in.method.Name, Key: in.key, User: in.caller.User,
		Room: in.service.Room, Device: in.service.Device, Arguments: arguments, Idempotent: in.method.Idempotent,
		Started: time.Now().UTC().Truncate(time.Millisecond), State: journal.Pending, Fingerprint: fingerprint, RepeatOf: in.repeatOf,
	}}
	op.deadline, _ = ctx.Deadline()
	op.wanted, op.giveUp = context.WithCancel(in.service.runtime.open)
	return op
}

// join adds a caller, unless the operation is certain to end with nothing done.
func (op *operation) join() bool {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.ended == journal.Failed || (op.waiters == 0 && !op.sent) {
		return false
	}
	op.waiters++
	return true
}

// leave removes a caller, and reports whether the operation may yet happen.
func (op *operation) leave(deserts bool) (possible bool) {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.deserted = op.deserted || deserts
	if op.waiters--; op.waiters == 0 {
		op.giveUp()
	}
	return op.sent || op.waiters > 0
}

// doubted reports whether a retry with no key could be meant for this operation.
func (op *operation) doubted() bool {
	op.mu.Lock()
	defer op.mu.Unlock()
	return op.deserted || op.ended == journal.Unknown
}

func (op *operation) await(ctx context.Context) outcome {
	select {
	case <-op.done:
	case <-ctx.Done():
	}
	select {
	case <-op.done: // an outcome beats a deadline that came with it
		return op.outcome
	default:
	}
	if !op.leave(true) {
		return refused(tool.Faultf(tool.Unavailable, "%s was busy or unreachable until the deadline; nothing was done", op.Service))
	}
	return op.lost(ctx.Err())
}

// lost is the outcome of an operation that was sent and not answered.
func (op *operation) lost(cause error) outcome {
	o := outcome{Operation: op.Operation}
	if errors.Is(cause, context.DeadlineExceeded) {
		cause = errors.New("the device did not answer in time")
	}
	if o.State, o.Cause = journal.Unknown, cause.Error(); op.Idempotent {
		o.State, o.fault = journal.Failed, tool.Explain(errors.New(o.Cause), tool.Traits{Idempotent: true})
	}
	return o
}

func (op *operation) fail(fault *tool.Fault) outcome {
	o := outcome{Operation: op.Operation, fault: fault}
	o.State, o.Cause = journal.Failed, fault.Error()
	return o
}

// markSent returns false, instead of setting it, if every caller has left.
func (op *operation) markSent(sent bool) bool {
	op.mu.Lock()
	defer op.mu.Unlock()
	if sent && op.wanted.Err() != nil {
		return false
	}
	op.sent = sent
	return true
}

// act makes the attempts. Begun says whether the journal has the operation.
func (op *operation) act(r *Runtime) (o outcome, begun bool) {
	m := op.intent.method
	work := schedule.Work{Priority: m.Priority, Repeatable: m.Idempotent, Owner: op.intent.owner()}
	o = op.fail(tool.Faultf(tool.Unavailable, "the call to %s ended before it was sent", op.Service))
	var unanswered error
	for attempts := 0; attempts < m.Attempts && op.pause(attempts, work); {
		turn, err := r.scheduler.Wait(op.wanted, op.intent.service.lane, work)
		if errors.Is(err, schedule.ErrBusy) {
			o = op.fail(tool.Faultf(tool.Unavailable, "%s is too busy: its queue, or this caller's share of it, is full", op.Service).WithHint("try again later"))
		}
		if err != nil {
			break
		}
		if m.SideEffect && !begun {
			if err := r.journal.Begin(op.Operation, op.intent.keyName()); err != nil {
				turn.End()
				return op.fail(tool.Faultf(tool.Unavailable, "nothing was done, since the journal cannot be written: %s", err).
					WithHint("free some space on the disk that holds the data folder")), false
			}
			begun = true
		}
		if !op.markSent(true) {
			turn.End()
			break
		}
		output, err := op.attempt(r, turn)
		work.Resumed = turn.Context.Err() != nil
		turn.End()

		fault, certain := denial(err)
		switch {
		case err == nil:
			return outcome{Operation: committed(op.Operation, m, output)}, begun
		case certain && fault.Code != tool.Unavailable && !work.Resumed:
			return op.fail(fault), begun
		case certain:
			o = op.fail(fault)
			op.markSent(unanswered != nil)
		case !m.Idempotent:
			return op.lost(err), begun
		default:
			unanswered = err
		}
		if !work.Resumed {
			attempts++
		}
	}
	if unanswered != nil {
		return op.lost(unanswered), begun
	}
	return o, begun
}

// denial returns the fault in err, if it promises that nothing happened.
func denial(err error) (*tool.Fault, bool) {
	fault, ok := errors.AsType[*tool.Fault](err)
	return fault, ok && slices.Contains([]tool.Code{tool.Unavailable, tool.DeviceError, tool.InvalidParams, tool.PermissionDenied}, fault.Code)
}

// pause waits before a retry, and returns false if nobody wants it any more.
func (op *operation) pause(attempts int, work schedule.Work) bool {
	if attempts > 0 && !work.Resumed {
		select {
		case <-time.After(op.intent.method.Backoff):
		case <-op.wanted.Done():
		}
	}
	return op.wanted.Err() == nil
}

func (op *operation) attempt(r *Runtime, turn *schedule.Turn) (json.RawMessage, error) {
	in := op.intent
	ctx, cancel := context.WithTimeout(turn.Context, in.method.Timeout)
	defer cancel()
	request := driver.Request{Method: in.method.Method, Arguments: in.arguments, Caller: in.caller, Deadline: op.deadline}
	ends := op.wanted
	if in.method.SideEffect {
		request.Key, ends = op.ID, r.alive
	}
	defer context.AfterFunc(ends, cancel)()
	return in.service.driver.Do(ctx, request)
}
