package service

import (
	"encoding/json"
	"errors"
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

// checkOutput keeps the fields that the method declares. If it declares none, it keeps
// all but those named like a secret argument, which a device may echo.
func (m Method) checkOutput(output json.RawMessage) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if len(output) > 0 && json.Unmarshal(output, &members) != nil && m.Output != nil {
		return nil, errors.New("it is not a JSON object")
	}
	kept := map[string]json.RawMessage{}
	for name, value := range members {
		argument, _ := m.Input.Find(name)
		if _, declared := m.Output.Find(name); declared || (m.Output == nil && !argument.Secret) {
			kept[name] = value
		}
	}
	output, _ = json.Marshal(kept)
	if m.Output == nil {
		return output, nil
	}
	values, err := m.Output.Check(output)
	if err != nil {
		return nil, err
	}
	return json.Marshal(values)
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
