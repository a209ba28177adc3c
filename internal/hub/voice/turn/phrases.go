package turn

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice/everyday"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// Phrases are those that skills and the everyday wordings expect, given the keys of the paired rooms.
func (t *Talk) Phrases(paired []string) (likely []speech.Phrase) {
	if len(t.Rooms) == 0 && !t.setUp() {
		return nil
	}
	for _, places := range everyday.Likely(paired) {
		likely = append(likely, places)
	}
	if len(t.Stations) > 0 {
		likely = append(likely, everyday.LikelyStations(t.Stations))
	}
	rooms := everyday.Rooms(paired)
	for _, s := range t.Skills {
		for _, phrase := range s.Phrases {
			if places := phrase.Likely(rooms); places != nil {
				likely = append(likely, places)
			}
		}
	}
	return likely
}

// phrase answers with no model. Open means that nothing was changed, and that a model may yet do better.
func (e *exchange) phrase(ctx context.Context, text string) (reply string, open bool, _ error) {
	for _, words := range [][]string{skill.Words(text), everyday.Words(text)} {
		if reply, matched, err := e.skill(ctx, words); matched {
			return reply, false, err
		}
	}
	setting := everyday.Setting{Here: e.who.Here, Rooms: e.paired(), Now: e.now(), Stations: e.talk.Stations, Call: e.callService}
	request, understood := everyday.Understand(text, setting)
	if !understood {
		return "", true, errNotUnderstood
	}
	e.by, e.final = "command", request.Final()
	reply, err := request.Do(ctx)
	_, refused := errors.AsType[everyday.Refusal](err)
	fault, failed := errors.AsType[*tool.Fault](err)
	return reply, refused || (failed && fault.Code == tool.PermissionDenied), err
}

func (e *exchange) skill(ctx context.Context, words []string) (reply string, matched bool, _ error) {
	for _, s := range e.talk.Skills {
		if entities, ok := s.Match(words, e.who.Here); ok {
			e.by = "skill"
			if s.Secures(words) && (len(e.heard) < len(words) || !slices.Equal(e.heard[:len(words)], words)) {
				return "", true, everyday.Refusal(sayAlone) // "unlock" has been heard as "and lock"
			}
			arguments, _ := json.Marshal(entities)
			result, err := e.call(ctx, e.at(string(router.SkillID(s.Name))), tool.Call{Tool: s.Name, Arguments: arguments})
			return s.Reply(entities, result), true, err
		}
	}
	return "", false, nil
}

// paired gives the keys of the rooms that have a terminal.
func (h *Host) paired() []string {
	providers, _ := h.Router.Providers()
	if i := slices.IndexFunc(providers, func(p *router.Provider) bool { return p.ID == terminal.ID }); i >= 0 {
		return providers[i].Rooms.Keys()
	}
	return nil
}

// callService prefers the hub's service to the copy on this room's terminal. Anyone may use the terminal that heard them.
func (e *exchange) callService(ctx context.Context, service, method string, values tool.Values) (tool.Result, error) {
	arguments, _ := json.Marshal(values)
	call := tool.Call{Tool: method, Arguments: arguments}
	if service == terminal.ID {
		call.Room = e.who.Here
		return e.call(ctx, e.Terminal, call)
	}
	providers, _ := e.Router.Providers()
	for _, room := range []string{"", e.who.Here} {
		for _, p := range providers {
			if _, has := p.Find(method); has && p.Room == room && p.Kind != router.Skill && p.Kind != router.Hosted && p.AnswersTo(service) {
				return e.call(ctx, e.at(p.Address()), call)
			}
		}
	}
	return nil, everyday.ErrNoService
}

// at calls the provider with this address, through the access check.
func (h *Host) at(address string) tool.Func {
	return func(ctx context.Context, call tool.Call) (tool.Result, error) {
		return h.Router.CallProvider(ctx, address, call)
	}
}

// call runs a tool for whoever is speaking. Any failure is a *tool.Fault.
func (e *exchange) call(ctx context.Context, run tool.Func, call tool.Call) (tool.Result, error) {
	call.Caller = e.who
	began := time.Now()
	result, err := run(ctx, call)
	e.calling += time.Since(began)
	if err != nil {
		return nil, tool.Explain(err, tool.Traits{})
	}
	if fault := result.Fault(); fault != nil {
		return nil, fault
	}
	return result, nil
}
