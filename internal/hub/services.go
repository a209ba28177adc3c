package hub

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"comstar/internal/hub/config"
	"comstar/internal/hub/operator"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/backend"
	"comstar/internal/service/journal"
)

func (h *hub) applyServices(c *config.Hub) {
	var providers []*router.Provider
	env := driver.Env{Data: h.Data, Terminals: h.fleet, Call: func(ctx context.Context, name, method string) (tool.Result, error) {
		return h.router.CallProvider(ctx, name, tool.Call{Caller: caller.Operator(), Tool: method})
	}}
	h.services.Operations().Configure(c.Operations())
	for _, s := range h.services.Apply(c.MCP.Services, env) {
		providers = append(providers, s.Provider())
	}
	if !slices.ContainsFunc(c.MCP.Services, func(e *service.Entry) bool { return backend.UsesTerminals(e.Backend) }) {
		h.fleet.WithdrawAlerts()
	}
	for _, s := range c.Skills {
		providers = append(providers, s.Provider(h.router))
	}
	h.router.Replace("services", providers...)
}

func (h *hub) serviceRoutes(mux *http.ServeMux) {
	operator.Services.Handle(mux, func(ctx context.Context, _ operator.None) ([]service.Status, error) {
		return h.services.Catalogue(ctx), nil
	})
	operator.Operations.Handle(mux, func(_ context.Context, limit int) ([]journal.Operation, error) {
		return h.services.Journal().Recent(limit)
	})
	operator.UnknownOperations.Handle(mux, func(context.Context, operator.None) ([]journal.Operation, error) {
		return h.services.Journal().Unknown()
	})
	operator.Resolve.Handle(mux, func(ctx context.Context, in operator.Resolution) (operator.None, error) {
		return operator.None{}, h.services.Resolve(ctx, in.ID, in.Happened)
	})
	operator.RunSkill.Handle(mux, h.runSkill)
}

func (h *hub) runSkill(ctx context.Context, in operator.ToolCall) (json.RawMessage, error) {
	var names []string
	for _, s := range h.setup.Load().config.Skills {
		if names = append(names, s.Name); strings.EqualFold(s.Name, in.Tool) {
			entities, _ := json.Marshal(in.Arguments)
			result, err := h.router.CallProvider(ctx, string(router.SkillID(s.Name)), tool.Call{Caller: caller.Operator(), Tool: s.Name, Arguments: entities})
			return json.RawMessage(result), err
		}
	}
	return nil, fmt.Errorf("there is no skill %q; the skills folder beside agent.yaml has %v", in.Tool, names)
}
