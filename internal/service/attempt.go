package service

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
	"comstar/internal/service/schedule"
)

// A job takes an intent through its service's queue, and makes its attempts.
type job struct {
	intent
	deadline time.Time // the first caller's

	record journal.Operation
	wanted context.Context // ends when no further attempt should start
	alive  context.Context // ends when an attempt under way must be given up
	run    *operation.Run  // nil for a read
}

// read ends with its caller.
func (j job) read(ctx context.Context) operation.Outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(j.service.runtime.open, cancel)()
	j.record.Idempotent, j.wanted, j.alive = true, ctx, ctx
	return j.masked(j.attempts())
}

// sideEffect outlives its caller once it has been sent.
func (j job) sideEffect(run *operation.Run) operation.Outcome {
	j.record, j.wanted, j.alive, j.run = run.Operation(), run.Wanted, run.Alive, run
	return j.masked(j.attempts())
}

func (j job) masked(o operation.Outcome) operation.Outcome {
	o.Cause = j.mask(o.Cause)
	if o.Refusal == nil || j.secrets() == nil {
		return o
	}
	refusal := *o.Refusal
	refusal.Message, refusal.Hint = j.mask(refusal.Message), j.mask(refusal.Hint)
	o.Refusal = &refusal
	if refusal.Code == tool.DeviceError {
		o.Cause = "the device refused" // its words may hold the secret in any encoding
	}
	return o
}

func (j job) attempts() operation.Outcome {
	m, s := j.method, j.service
	work := schedule.Work{Priority: m.Priority, Repeatable: m.Idempotent, Owner: j.owner()}
	refusal := tool.Faultf(tool.Unavailable, "%s was busy or unreachable until the call ended; nothing was done", s.Name)
	var unanswered error
	for attempts := 0; attempts < m.Attempts && j.pause(attempts, work); {
		turn, err := s.runtime.scheduler.Wait(j.wanted, s.lane, work)
		if errors.Is(err, schedule.ErrBusy) {
			refusal = tool.Faultf(tool.Unavailable, "%s is too busy: its queue, or this caller's share of it, is full", s.Name).
				WithHint("try again later")
		}
		if err != nil {
			break
		}
		output, sent, err := j.attempt(turn)
		work.Resumed = turn.Context.Err() != nil
		fault, certain := denial(err)
		switch {
		case !sent && err != nil:
			return operation.Refuse(j.record, fault)
		case !sent:
			continue // nobody wants it any more
		case err == nil:
			return m.committed(j.record, output, j.freeOfSecrets)
		case certain && fault.Code != tool.Unavailable && !work.Resumed:
			return operation.Refuse(j.record, fault)
		case certain:
			refusal = fault
		case !m.Idempotent:
			return j.lost(err)
		default:
			unanswered = err
		}
		if unanswered == nil && j.run != nil {
			j.run.Unsend()
		}
		if !work.Resumed {
			attempts++
		}
	}
	if unanswered != nil {
		return j.lost(unanswered)
	}
	return operation.Refuse(j.record, refusal)
}

// lost is the outcome of an attempt that was sent and not answered.
func (j job) lost(cause error) operation.Outcome {
	if errors.Is(cause, context.DeadlineExceeded) || errors.Is(j.alive.Err(), context.DeadlineExceeded) {
		return operation.Unknown(j.record, "the device did not answer in time")
	}
	return operation.Unknown(j.record, cause.Error())
}

// denial returns the fault in err, if it promises that nothing happened.
func denial(err error) (*tool.Fault, bool) {
	fault, ok := errors.AsType[*tool.Fault](err)
	return fault, ok && fault.Happened() == tool.NoEffect
}

// pause waits before a retry, and returns false if nobody wants it any more.
func (j job) pause(attempts int, work schedule.Work) bool {
	if attempts > 0 && !work.Resumed {
		wakeup.Sleep(j.wanted, j.method.Backoff)
	}
	return j.wanted.Err() == nil
}

// attempt ends the turn. If the driver was not called, err is the journal's fault, or nil.
func (j job) attempt(turn *schedule.Turn) (output json.RawMessage, sent bool, err error) {
	defer turn.End()
	if j.run != nil {
		if fault := j.run.Begin(); fault != nil {
			return nil, false, fault
		}
		if !j.run.Send() {
			return nil, false, nil
		}
	}
	ctx, cancel := context.WithTimeout(turn.Context, j.method.Timeout)
	defer cancel()
	defer context.AfterFunc(j.alive, cancel)()
	output, err = j.service.driver.Do(ctx, driver.Request{
		Method: j.method.Method, Arguments: j.arguments, Key: j.record.ID, Caller: j.caller, Deadline: j.deadline,
		Unwanted: j.wanted.Done(),
	})
	return output, true, err
}
