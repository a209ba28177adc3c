package service

import (
	"encoding/json"
	"errors"
	"maps"

	"comstar/internal/protocol/rpc"
	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
)

// committed checks the device's output. A bad one does not undo what happened.
func (m Method) committed(op journal.Operation, output json.RawMessage, mayStore storable) operation.Outcome {
	op.State, op.Cause = journal.Committed, ""
	whole, err := m.checkOutput(output)
	if err != nil {
		op.Cause = "the device's answer does not fit the method's output: " + err.Error()
		return operation.Outcome{Operation: op}
	}
	op.Output = whole
	if !m.SideEffect {
		return operation.Outcome{Operation: op}
	}
	members := rpc.Members(whole)
	count := len(members)
	maps.DeleteFunc(members, func(name string, value json.RawMessage) bool {
		if field, declared := m.Output.Find(name); declared {
			return !mayStore(&field, value)
		}
		return !mayStore(nil, value)
	})
	if len(members) == count {
		return operation.Outcome{Operation: op}
	}
	op.Output, _ = json.Marshal(members)
	return operation.Outcome{Operation: op, Answer: whole}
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
