package operation

import (
	"cmp"
	"fmt"
	"time"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

// An Outcome is what became of a call.
type Outcome struct {
	// Operation is as the journal has it. If it is committed, its Cause says what was wrong with the answer.
	journal.Operation
	// Answer is the whole answer, if that is more than the journal may hold. A replay may no longer have it.
	Answer []byte
	// Refusal says why a failed call failed.
	Refusal *tool.Fault
	// Replayed is set when the outcome is an earlier call's.
	Replayed bool

	key      string // this call's
	repeats  bool   // this call has repeat_of
	heldBack bool   // this call was not sent, because of the operation
	repeatOf string // what to name in order to act again, if not the operation
}

// Refuse is the outcome of a call that did nothing.
func Refuse(op journal.Operation, fault *tool.Fault) Outcome {
	op.State, op.Cause = journal.Failed, fault.Error()
	return Outcome{Operation: op, Refusal: fault}
}

// Unknown is the outcome of a call that was sent and not answered.
func Unknown(op journal.Operation, cause string) Outcome {
	if op.Idempotent {
		return Refuse(op, tool.Faultf(tool.Timeout, "the call was sent, but no answer came: %s", cause).WithHint("calling again is safe"))
	}
	op.State, op.Cause = journal.Unknown, cause
	return Outcome{Operation: op}
}

func (o Outcome) started() string { return o.Started.Format(time.RFC3339) }

// Note tells the caller of a replay that it is one.
func (o Outcome) Note() string {
	note := fmt.Sprintf("This is the earlier result of operation %s, which ran at %s. Nothing was done again.", o.ID, o.started())
	switch {
	case o.repeats:
		return note + " To act again, call with " + RepeatArgument + ": " + o.ID + ", and a new key or none."
	case o.key != "":
		return note + " To act again, call with a new " + KeyArgument + "."
	}
	return note + " Its answer may not have reached you. To act again, make the same call once more."
}

// Fault is nil if the call is committed, with a good answer.
func (o Outcome) Fault() *tool.Fault {
	var fault tool.Fault
	switch o.State {
	case journal.Failed:
		if o.Spent {
			fault = *tool.Faultf(tool.DeviceError, "%s was sent at %s, and the server answered with an error", o.Method, o.started()).
				WithHint("it may have acted all the same, so it was not sent again; to try again, use a new key")
			fault.Effect, fault.Operation = tool.UnknownEffect, o.ID
			break
		}
		fault = *o.Refusal
		fault.Effect = fault.Happened()
	case journal.Committed:
		if o.Cause == "" {
			return nil
		}
		fault = *tool.Faultf(tool.DeviceError, "it was done, at %s, but %s", o.started(), o.Cause).WithHint("do not repeat it")
		fault.Effect, fault.Operation = tool.TookEffect, o.ID
	default:
		fault = *o.unknownFault()
		fault.Effect, fault.Operation = tool.UnknownEffect, o.ID
	}
	fault.Key = o.key
	return &fault
}

func (o Outcome) unknownFault() *tool.Fault {
	fault := tool.Faultf(tool.Unknown, "%s, sent at %s, may or may not have happened: %s", o.Method, o.started(), o.Cause)
	if o.heldBack {
		fault.Message = "this call was held back, since an identical " + fault.Message
	}
	again := fmt.Sprintf("act again with %s: %s", RepeatArgument, cmp.Or(o.repeatOf, o.ID))
	if o.key != "" && !o.heldBack {
		again += " and a new key"
	}
	if o.State == journal.Lapsed {
		return fault.WithHint("it will not be sent again; %s", again)
	}
	return fault.WithHint("it will not be sent again. Find out, and settle it with "+
		"`comstar reconcile --resolve %s committed|failed`; or %s", o.ID, again)
}
