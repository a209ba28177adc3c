package operation

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
)

const (
	// cancelGrace lets a short action finish although its client has cancelled it, so that its outcome is known.
	cancelGrace = 2 * time.Second
	// soundGrace is how long a sound goes on after its caller has left.
	soundGrace = 500 * time.Millisecond
	// requestTimeout is the JSON-RPC error of an MCP proxy whose own server has not answered.
	requestTimeout = -32001
)

var notKept = json.RawMessage(`"(not kept)"`)

// A Tool is a side effect whose provider knows nothing of the journal.
type Tool struct {
	Provider, Room string
	Listing        tool.Listing
	// Private keeps its arguments and results off the disk.
	Private bool
	Call    tool.Func
}

// DoTool runs a call through [Tracker.Do]. It returns only once its own call of the tool, if any, has.
func (t *Tracker) DoTool(ctx context.Context, target Tool, call tool.Call) (tool.Result, error) {
	c := Call{
		User: call.Caller.User, Service: target.Provider, Room: target.Room, Method: call.Tool,
		Shown: notKept, Sound: target.Listing.Sound || target.Listing.Lapses, Attended: true,
	}
	if err := c.readArguments(target, &call); err != nil {
		return nil, err
	}
	if !target.Private && !c.Sound {
		c.Shown = c.Arguments
	}
	var own reply
	c.Act = func(run *Run) Outcome {
		if fault := run.Begin(); fault != nil {
			return Refuse(run.op, fault)
		}
		if !run.Send() {
			return Refuse(run.op, tool.Faultf(tool.Unavailable, "the call ended before it was sent"))
		}
		detached, end := detach(ctx, run.Alive, target.Listing.Sound)
		defer end()
		own.result, own.err = target.Call(detached, call)
		outcome := target.outcomeOf(run.op, own)
		// A run is kept until its answer is acknowledged, outside any budget, so only the bounded store may hold that.
		t.answers.put(outcome.ID, outcome.Answer)
		outcome.Answer = nil
		return outcome
	}
	outcome := t.Do(ctx, c)
	if outcome.Answer == nil {
		outcome.Answer = t.answers.get(outcome.ID)
	}
	return target.answer(outcome, &own)
}

// A reply is what a tool's provider returned.
type reply struct {
	result tool.Result
	err    error
}

// readArguments takes comstar's arguments out of the call. One that the tool declares itself stays in.
func (c *Call) readArguments(target Tool, call *tool.Call) error {
	var arguments map[string]any
	decoder := json.NewDecoder(bytes.NewReader(call.Arguments))
	decoder.UseNumber()
	if len(call.Arguments) > 0 && decoder.Decode(&arguments) != nil {
		return tool.Faultf(tool.InvalidParams, "the arguments must be a JSON object")
	}
	for name, into := range map[string]*string{KeyArgument: &c.Key, RepeatArgument: &c.RepeatOf} {
		value, given := arguments[name]
		if !given {
			continue
		}
		text, isText := value.(string)
		switch declared := target.Listing.Takes(name); {
		case declared && (name == RepeatArgument || !isText):
			continue
		case !isText && value != nil:
			return tool.Faultf(tool.InvalidParams, "%s takes text", name)
		case !declared:
			call.Arguments = rpc.With(call.Arguments, name, nil)
		}
		*into = text
		delete(arguments, name)
	}
	c.Arguments = canonical(arguments, target.Private)
	return nil
}

// canonical is the same for the same arguments: their JSON or, if it is never to be shown, only its digest.
func canonical(arguments map[string]any, private bool) []byte {
	if arguments == nil {
		arguments = map[string]any{}
	}
	if private {
		digest := sha256.New()
		rpc.Encode(digest, arguments)
		return digest.Sum(nil)
	}
	var text bytes.Buffer
	rpc.Encode(&text, arguments)
	return bytes.TrimSpace(text.Bytes())
}

// detach returns a context that outlasts a hang-up, so that the retry finds an outcome. It ends with ctx's
// deadline, with alive or the caller's access, when ctx is ended for a reason, and soon after the client has cancelled the call.
func detach(ctx, alive context.Context, sound bool) (_ context.Context, end func()) {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopDeadline := func() {}
	if deadline, ok := ctx.Deadline(); ok {
		detached, stopDeadline = context.WithDeadline(detached, deadline)
	}
	grace := cancelGrace
	if sound {
		grace = soundGrace
	}
	var watches []func() bool
	for _, reason := range append(slices.Clone(caller.Grants(ctx)), alive) {
		watches = append(watches, context.AfterFunc(reason, cancel))
	}
	go func() {
		left, cancelled := ctx.Done(), rpc.Cancelled(ctx)
		var due <-chan time.Time
		for {
			select {
			case <-left:
				left = nil
				cause := context.Cause(ctx)
				switch {
				case errors.Is(cause, context.DeadlineExceeded), errors.Is(cause, rpc.ErrCancelled):
				case !errors.Is(cause, context.Canceled):
					cancel()
				case sound:
					due = time.After(grace)
				}
			case <-cancelled:
				cancelled, due = nil, time.After(grace)
			case <-due:
				cancel()
			case <-detached.Done():
				return
			}
		}
	}()
	return detached, func() {
		for _, stop := range watches {
			stop()
		}
		stopDeadline()
		cancel()
	}
}

// outcomeOf says what a reply means. A private tool's own words stay out of the record.
func (target Tool) outcomeOf(op journal.Operation, r reply) Outcome {
	fault := r.result.Fault()
	theirs := r.err == nil
	if r.err != nil {
		fault = tool.Explain(r.err, tool.Traits{})
	}
	if refusal, ok := errors.AsType[*rpc.Error](r.err); ok && !rpc.Unsent(r.err) {
		theirs = true
		switch refusal.Code {
		case requestTimeout:
			fault.Effect = tool.UnknownEffect
		case mcp.INVALID_PARAMS, mcp.INVALID_REQUEST, mcp.METHOD_NOT_FOUND:
			fault.Code = tool.InvalidParams
		}
	}
	if fault == nil {
		op.State = journal.Committed
		if !target.Private {
			op.Output = r.result.Parts().Structured
			return Outcome{Operation: op}
		}
		return Outcome{Operation: op, Answer: r.result}
	}
	cause := fault.Message
	if target.Private && theirs {
		cause = "the server answered with an error"
	}
	switch fault.Happened() {
	case tool.UnknownEffect:
		if target.Private {
			cause = "no answer came from the server"
		}
		return Unknown(op, strings.TrimPrefix(cause, "the call was sent, but "))
	case tool.TookEffect:
		op.State, op.Cause = journal.Committed, strings.TrimPrefix(cause, "the tool ran, but ")
		return Outcome{Operation: op}
	}
	// A server's own error does not say whether it acted first.
	op.Spent = target.Private && theirs && (fault.Code == "" || fault.Code == tool.DeviceError)
	outcome := Refuse(op, fault)
	if target.Private && !rpc.Unsent(r.err) {
		outcome.Cause = "the server answered with an error, or was not available"
	}
	return outcome
}

// answer is what the caller gets. The provider's own reply passes untouched, if this call made it.
func (target Tool) answer(o Outcome, own *reply) (tool.Result, error) {
	mine := !o.Replayed && (own.result != nil || own.err != nil)
	switch fault := o.Fault(); {
	case mine && (fault == nil || o.State == journal.Failed):
		return own.result, own.err
	case fault != nil:
		if fault.Code == "" {
			fault.Code = tool.DeviceError
		}
		return nil, fault
	case o.Answer != nil:
		return tool.Result(o.Answer).WithNote(o.Note()), nil
	case len(o.Output) > len("{}"):
		return tool.Success(o.Output, tool.Text(o.Note())), nil
	case target.Listing.HasOutputSchema(): // clients refuse a success that does not fit it
		o.Cause = "its result is no longer kept"
		return nil, o.Fault().WithHint("%s", o.Note())
	}
	return tool.Note(fmt.Sprintf("It was done, at %s; its result is no longer kept.", o.started())).WithNote(o.Note()), nil
}
