package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"comstar/internal/hub/toolform"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/journal"
)

func (s *Service) Tools() []tool.Listing { return s.hub.Router.Tools(caller.Operator()) }

// A ToolCall has its arguments as they were typed.
type ToolCall struct {
	Tool      string
	Arguments map[string]string
}

// Call runs a tool, by the name that Tools gives it, as the operator.
func (s *Service) Call(ctx context.Context, in ToolCall) (json.RawMessage, error) {
	listing, _ := s.hub.Router.Find(in.Tool)
	arguments := toolform.Of(listing).Arguments(in.Arguments)
	result, err := s.hub.Router.Call(ctx, tool.Call{Caller: caller.Operator(), Tool: in.Tool, Arguments: arguments})
	return json.RawMessage(result), err
}

// CallProvider runs a tool by the name that its provider gives it.
func (s *Service) CallProvider(ctx context.Context, who caller.Caller, p *router.Provider, in ToolCall) (tool.Result, error) {
	listing, _ := p.Find(in.Tool)
	return s.CallExactly(ctx, p, tool.Call{Caller: who, Tool: in.Tool, Arguments: toolform.Of(p.Shown(listing)).Arguments(in.Arguments)})
}

// CallExactly is CallProvider for arguments that are already JSON.
func (s *Service) CallExactly(ctx context.Context, p *router.Provider, call tool.Call) (tool.Result, error) {
	return s.hub.Router.CallProvider(ctx, p.Address(), call)
}

// RunSkill runs the skill that in.Tool names. The arguments are its entities.
func (s *Service) RunSkill(ctx context.Context, in ToolCall) (json.RawMessage, error) {
	var names []string
	for _, skill := range s.hub.Config().Skills {
		if strings.EqualFold(skill.Name, in.Tool) {
			entities, _ := json.Marshal(in.Arguments)
			call := tool.Call{Caller: caller.Operator(), Tool: skill.Name, Arguments: entities}
			result, err := s.hub.Router.CallProvider(ctx, string(router.SkillID(skill.Name)), call)
			return json.RawMessage(result), err
		}
		names = append(names, skill.Name)
	}
	return nil, fmt.Errorf("there is no skill %q; the skills folder beside agent.yaml has %v", in.Tool, names)
}

// ObserveCalls reports each call as it ends. Use it before the hub serves.
func (s *Service) ObserveCalls(observer func(router.Record)) { s.hub.Router.Observe(observer) }

// Services asks each service's device how it is.
func (s *Service) Services(ctx context.Context) ([]service.Status, error) {
	return s.hub.Services.Catalogue(ctx), nil
}

// Operations lists recent side effects, newest first.
func (s *Service) Operations(_ context.Context, limit int) ([]journal.Operation, error) {
	return s.inPresentRooms(s.hub.Services.Journal().Recent(limit))
}

// UnknownOperations lists the side effects that may or may not have happened.
func (s *Service) UnknownOperations(context.Context) ([]journal.Operation, error) {
	return s.inPresentRooms(s.hub.Services.Journal().Unknown())
}

// A Resolution says whether an unknown operation happened.
type Resolution struct {
	ID       string
	Happened bool
}

func (s *Service) Resolve(ctx context.Context, in Resolution) error {
	return s.hub.Services.Resolve(ctx, in.ID, in.Happened)
}
