package service

import (
	"encoding/json"
	"fmt"
	"time"

	"comstar/internal/journal"
	"comstar/internal/tool"
)

// An outcome is what a caller is told.
type outcome struct {
	journal.Operation
	fault    *tool.Fault // why it failed, unless it is committed or unknown
	replayed bool        // it is an earlier call's
}

func refused(fault *tool.Fault) outcome {
	return outcome{Operation: journal.Operation{State: journal.Failed, Cause: fault.Error()}, fault: fault}
}

// committed checks the device's output. A bad one does not undo what happened.
func committed(op journal.Operation, m Method, output json.RawMessage) journal.Operation {
	op.State, op.Cause = journal.Committed, ""
	var err error
	if op.Output, err = m.checkOutput(output); err != nil {
		op.Cause = "the device's answer does not fit the method's output: " + err.Error()
	}
	return op
}

func (o outcome) result(in intent) (tool.Result, error) {
	var fault tool.Fault
	switch {
	case o.State == journal.Committed && o.Cause == "":
		var notes []tool.Block
		if o.replayed {
			notes = append(notes, tool.Text(fmt.Sprintf("This is the result of operation %s, which ran at %s. The device was not touched again.",
				o.ID, o.Started.Format(time.RFC3339))))
		}
		return tool.Success(o.Output, notes...), nil
	case o.State == journal.Committed && in.method.SideEffect:
		fault = *tool.Faultf(tool.DeviceError, "it was done, but %s", o.Cause).WithHint("do not repeat it; mend the device or the service's file")
		fault.Operation = o.ID
	case o.State == journal.Committed:
		fault = *tool.Faultf(tool.DeviceError, "%s", o.Cause)
	case o.State == journal.Unknown:
		fault = *tool.Faultf(tool.Unknown, "%s, sent at %s, may or may not have happened: %s", o.Method, o.Started.Format(time.RFC3339), o.Cause).
			WithHint("it will not be sent again. Find out, and settle it with `comstar reconcile --resolve %s committed|failed`; or act again with %s: %s",
				o.ID, RepeatArgument, o.ID)
		fault.Operation = o.ID
	default:
		fault = *o.fault
	}
	fault.Key = in.key
	return nil, &fault
}
