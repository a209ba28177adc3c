package routine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"comstar/internal/hub/toolform"
	"comstar/internal/hub/voice"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

// retryEvery paces a timed routine while nothing can run, as when its terminal has yet to link after a restart.
const retryEvery = 5 * time.Second

// A cause is why a routine fires this once.
type cause struct {
	by         string // "time", "hand" or an event's type
	id         string
	detail     string
	retryUntil time.Time
}

func newCause(by, detail string) cause { return cause{by: by, id: rand.Text(), detail: detail} }

// act tries again only after UNAVAILABLE, which promises that nothing ran.
func (r *Runner) act(ctx context.Context, routine *Routine, c cause) (_ Outcome, problem string) {
	for {
		muted, err := r.attempt(ctx, routine, c)
		switch {
		case errors.Is(err, voice.ErrInterrupted):
			return Interrupted, ""
		case err == nil && muted:
			return Muted, ""
		case err == nil:
			return OK, ""
		}
		fault := tool.AsFault(err, tool.DeviceError)
		again := fault.Code == tool.Unavailable && r.now().Add(retryEvery).Before(c.retryUntil)
		if !again || !wakeup.Sleep(ctx, retryEvery) {
			return outcomeOf(fault.Code), explain(fault)
		}
		// The machine may have slept meanwhile, and a reload may have narrowed the routine or removed it.
		routine = r.current(routine.Name)
		if routine == nil || r.now().Sub(c.retryUntil.Add(-grace)).Abs() > grace {
			return outcomeOf(fault.Code), explain(fault)
		}
	}
}

func (r *Runner) current(name string) *Routine {
	r.mu.Lock()
	defer r.mu.Unlock()
	return find(r.routines, name)
}

// outcomeOf keeps a hosted server's own codes out of the record, since they may echo arguments.
func outcomeOf(code tool.Code) Outcome {
	switch code {
	case tool.InvalidParams, tool.Unavailable, tool.Timeout, tool.Unknown, tool.PermissionDenied:
		return Outcome(code)
	}
	return Outcome(tool.DeviceError)
}

const widenAccess = "check the routine's user, agent, rooms and allow"

func explain(fault *tool.Fault) string {
	if fault.Code == tool.PermissionDenied { // the router speaks of tokens
		return fmt.Sprintf("%.300s; %s", strings.ReplaceAll(fault.Message, "this token", "this routine"), widenAccess)
	}
	return fmt.Sprintf("%.400s", fault.Error())
}

func (r *Runner) attempt(ctx context.Context, routine *Routine, c cause) (muted bool, err error) {
	call := tool.Call{Caller: routine.caller()}
	var result tool.Result
	var sound bool
	switch {
	case routine.Prompt != "":
		return r.options.Prompt(ctx, call.Caller, routine.fill(routine.Prompt, c))
	case routine.skill != nil:
		_, takesRoom := routine.skill.Entities.Find("room")
		call.Tool = routine.skill.Name
		call.Arguments, _ = json.Marshal(routine.keyed(routine.filled(c, takesRoom), c))
		result, err = r.options.Router.CallProvider(ctx, string(router.SkillID(call.Tool)), call)
	default:
		listing, found := r.options.Router.Find(routine.Tool)
		if !found { // its server or terminal may be about to list it
			return false, tool.Faultf(tool.Unavailable, "there is no tool %.80q", routine.Tool).WithHint("`comstar tools` lists them")
		}
		call.Tool, call.Arguments = routine.Tool, routine.argumentsFor(listing, c)
		sound = listing.Sound
		result, err = r.options.Router.Call(ctx, call)
	}
	if err != nil {
		return false, err
	}
	return judge(result, sound)
}

func judge(result tool.Result, sound bool) (muted bool, _ error) {
	if fault := result.Fault(); fault != nil {
		if fault.Message == voice.ErrInterrupted.Message {
			return false, voice.ErrInterrupted
		}
		return false, fault
	}
	var output tool.Values
	_ = json.Unmarshal(result.Parts().Structured, &output)
	if output["success"] == false || output["ok"] == false { // as when some of a room's lights are offline
		return false, tool.Faultf(tool.DeviceError, "it did not work, or only in part")
	}
	return sound && output["muted"] == true, nil
}

func (r *Routine) argumentsFor(listing tool.Listing, c cause) json.RawMessage {
	texts := r.filled(c, listing.Takes("room"))
	if listing.Takes(operation.KeyArgument) || (!listing.Repeatable() && !listing.Hears) { // the router journals these too
		texts = r.keyed(texts, c)
	}
	var typed map[string]json.RawMessage
	_ = json.Unmarshal(toolform.Of(listing).Arguments(texts), &typed)
	maps.Copy(typed, r.nested)
	arguments, _ := json.Marshal(typed)
	return arguments
}

// filled is the arguments that are single values, with the routine's room unless they name another.
func (r *Routine) filled(c cause, takesRoom bool) map[string]string {
	texts := map[string]string{}
	if takesRoom && r.Room != "" {
		texts["room"] = r.Room
	}
	for name, text := range r.texts {
		texts[name] = r.fill(text, c)
	}
	return texts
}

// keyed lets the journal stop a repeat even if the record has been lost, or restored from a backup.
func (r *Routine) keyed(texts map[string]string, c cause) map[string]string {
	texts[operation.KeyArgument] = "routine-" + r.Name + "-" + c.id
	return texts
}

// fill makes one pass, so that what it puts in is never expanded in turn.
func (r *Routine) fill(text string, c cause) string {
	values := map[string]string{"detail": c.detail, "room": strings.ReplaceAll(r.Room, "_", " "), "user": r.User}
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		if value, known := values[word(strings.Trim(match, "{}"))]; known {
			return value
		}
		return match
	})
}
