package skill

import (
	"context"
	"encoding/json"
	"slices"

	"comstar/internal/mcp/router"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/operation"
)

// Router is how a skill calls its service: as its own caller, through the same access check.
type Router interface {
	CallProvider(ctx context.Context, address string, call tool.Call) (tool.Result, error)
}

// Provider offers the skill as the tool skill_NAME, to those who may call its service.
func (s *Skill) Provider(r Router) *router.Provider {
	spec := s.method.Spec(s.service)
	spec.Name, spec.Title, spec.Description = s.Name, "Skill: "+tool.InWords(s.Name), s.description
	spec.Input = slices.Concat(s.Entities, spec.Input[len(s.method.Input):])
	return &router.Provider{
		RoomArguments: map[string]router.RoomArgument{s.Name: s.roomArgument()}, Kind: router.Skill,
		ID: router.SkillID(s.Name), Prefix: "skill_", Aliases: []string{s.service}, GuestAllowed: s.guestAllowed,
		Tools: []tool.Listing{spec.Listing()},
		Call: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			arguments, err := s.arguments(call.Arguments)
			if err != nil {
				return nil, err
			}
			return r.CallProvider(ctx, s.service, tool.Call{Caller: call.Caller, Tool: s.method.Name, Arguments: arguments})
		},
	}
}

// roomArgument checks nothing: the skill's call to its service is checked, so it keeps to its caller's rooms if that method can.
func (s *Skill) roomArgument() router.RoomArgument {
	theirs := s.method.RoomArgument(s.service)
	ours := router.RoomArgument{NarrowsAll: theirs.InRooms()}
	for _, m := range s.mappings {
		if m.whole && m.parameter.Name == theirs.Audited {
			ours.Audited, ours.Default = m.entities[0], theirs.Default
		}
	}
	return ours
}

// arguments maps entities to parameters. An entity is data: it is never expanded in turn.
func (s *Skill) arguments(given json.RawMessage) (json.RawMessage, error) {
	var entities map[string]json.RawMessage
	if len(given) > 0 && json.Unmarshal(given, &entities) != nil {
		return nil, tool.Faultf(tool.InvalidParams, "expected a JSON object with %v", s.Entities.Names())
	}
	arguments, texts := tool.Values{}, map[string]string{}
	for name, raw := range entities {
		text := string(raw)
		_ = json.Unmarshal(raw, &text)
		switch _, known := s.Entities.Find(name); {
		case name == operation.KeyArgument && !s.method.SideEffect:
		case name == operation.KeyArgument || name == operation.RepeatArgument:
			arguments[name] = raw
		case !known:
			return nil, tool.Faultf(tool.InvalidParams, "there is no entity %.64q: %s takes %v", name, s.Name, s.Entities.Names())
		case string(raw) != "null":
			texts[name] = text
		}
	}
	for _, m := range s.mappings {
		missing := slices.DeleteFunc(slices.Clone(m.entities), func(name string) bool { _, ok := texts[name]; return ok })
		halfGiven := len(missing) < len(m.entities) && m.parameter.Default == nil
		if len(missing) > 0 && (m.needed() || halfGiven) {
			return nil, tool.Faultf(tool.InvalidParams, "the entity %s is missing: it gives %s, which takes %s",
				missing[0], m.parameter.Name, m.parameter.Takes())
		}
		if len(missing) > 0 {
			continue
		}
		text := placeholder.ReplaceAllStringFunc(m.template, func(match string) string {
			return texts[placeholder.FindStringSubmatch(match)[1]]
		})
		if m.whole {
			text = texts[m.entities[0]]
		}
		value, err := m.parameter.Parse(text)
		if err != nil {
			return nil, tool.Faultf(tool.InvalidParams, "the entities %v do not fit: %s", m.entities, err)
		}
		arguments[m.parameter.Name] = value
	}
	return json.Marshal(arguments)
}
