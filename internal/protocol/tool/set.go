package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"comstar/internal/protocol/caller"
)

// A Call is one use of a tool.
type Call struct {
	Caller    caller.Caller
	Tool      string
	Room      string // a room's key, for a tool that acts in one
	Arguments json.RawMessage

	// Params are a client's own, for a hosted server that reads more than the arguments.
	Params json.RawMessage
	// Notify sends the client a notification about this call. It may be nil.
	Notify func(method string, params json.RawMessage)
}

// ProgressToken is nil unless the client asked for progress.
func (c Call) ProgressToken() json.RawMessage {
	var params struct {
		Meta struct{ ProgressToken json.RawMessage } `json:"_meta"`
	}
	if bytes.Contains(c.Params, []byte("progressToken")) {
		_ = json.Unmarshal(c.Params, &params)
	}
	return params.Meta.ProgressToken
}

// A Func runs a call. An error that is not a *Fault means that the call
// was sent and its answer is lost.
type Func func(context.Context, Call) (Result, error)

// A Tool is a spec and what it does with arguments that the spec has accepted.
type Tool struct {
	Spec
	Run func(context.Context, Call, Values) (Result, error)
}

// Typed makes a tool of a function on structs. An error that is not a *Fault is a DEVICE_ERROR.
func Typed[In, Out any](spec Spec, run func(context.Context, Call, In) (Out, error)) Tool {
	return Untyped(spec, func(ctx context.Context, call Call, values Values) (any, error) {
		var in In
		if err := values.Decode(&in); err != nil {
			return nil, err
		}
		return run(ctx, call, in)
	})
}

// Untyped is the part of Typed that need not be compiled once for each tool.
// If run's result has a method Attachment() Block, that block follows its JSON.
func Untyped(spec Spec, run func(context.Context, Call, Values) (any, error)) Tool {
	return Tool{spec, func(ctx context.Context, call Call, values Values) (Result, error) {
		out, err := run(ctx, call, values)
		if err != nil && ctx.Err() == nil {
			return nil, AsFault(err, DeviceError)
		} else if err != nil {
			return nil, err
		}
		if result, ok := out.(interface{ Attachment() Block }); ok {
			return Success(out, result.Attachment()), nil
		}
		return Success(out), nil
	}}
}

// Decode fills the struct that into points to.
func (v Values) Decode(into any) error {
	if len(v) == 0 {
		return nil
	}
	if err := json.Unmarshal(marshal(v), into); err != nil {
		return Faultf(InvalidParams, "%s", err)
	}
	return nil
}

// A Set is the tools of one provider that runs in this process.
type Set []Tool

// Listings describes the tools.
func (s Set) Listings() []Listing {
	listings := make([]Listing, len(s))
	for i, t := range s {
		listings[i] = t.Listing()
	}
	return listings
}

// Call checks the arguments and runs the tool.
func (s Set) Call(ctx context.Context, call Call) (Result, error) {
	i := slices.IndexFunc(s, func(t Tool) bool { return t.Name == call.Tool })
	if i < 0 {
		return nil, Faultf(InvalidParams, "there is no tool %q", call.Tool)
	}
	values, err := s[i].Input.Check(call.Arguments)
	if err != nil {
		return nil, Faultf(InvalidParams, "%s", err)
	}
	return s[i].Run(ctx, call, values)
}
