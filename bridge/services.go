package bridge

import (
	"context"
	"fmt"
	"net/http"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
	"comstar/internal/service/driver"
)

// openServices leaves b.services nil if there are none, and so costs nothing.
func (b *bridge) openServices() (err error) {
	if len(b.config.MCP.Services) == 0 {
		return nil
	}
	b.services, err = service.Open(b.data, b.log)
	if err != nil {
		return err
	}
	b.services.Operations().Configure(b.config.Operations())
	b.services.Apply(b.config.MCP.Services, driver.Env{Data: b.data, Terminals: b.alerts, OnTerminal: true, Call: b.callService})
	return nil
}

func (b *bridge) callService(ctx context.Context, name, method string) (tool.Result, error) {
	s := b.services.Service("", name)
	if s == nil {
		return nil, fmt.Errorf("the service %s has not started yet", name)
	}
	return s.Provider().Call(ctx, tool.Call{Caller: caller.Operator(), Tool: method})
}

func (b *bridge) serviceRoutes(mux *http.ServeMux) {
	if b.services == nil {
		return
	}
	terminal.RunRoute.Handle(mux, func(ctx context.Context, request terminal.RunRequest) (terminal.RunResult, error) {
		return b.services.Execute(ctx, request), nil
	})
	terminal.StatusRoute.Handle(mux, b.services.OperationStatus)
	terminal.WithdrawRoute.Handle(mux, b.services.Withdraw)
	terminal.HealthRoute.Handle(mux, func(ctx context.Context, name string) (terminal.ServiceHealth, error) {
		if s := b.services.Service("", name); s != nil {
			status := s.Status(ctx)
			return terminal.ServiceHealth{Healthy: status.Healthy, Problem: status.Problem}, nil
		}
		return terminal.ServiceHealth{}, fmt.Errorf("this terminal has no service %s", name)
	})
}
