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
	if b.services, err = service.Open(b.data, b.log); err != nil {
		return err
	}
	b.services.Operations().Configure(b.config.Operations())
	b.services.Apply(b.config.MCP.Services, driver.Env{Data: b.data, Terminals: ownRoom{b}, OnTerminal: true, Call: b.callService})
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
	handle(mux, terminal.OrderPath, func(ctx context.Context, order terminal.Order) (terminal.Verdict, error) {
		return b.services.Obey(ctx, order), nil
	})
	handle(mux, terminal.InquiryPath, b.services.Testify)
	handle(mux, terminal.WithdrawPath, b.services.Withdraw)
	handle(mux, terminal.HealthPath, func(ctx context.Context, name string) (service.Status, error) {
		if s := b.services.Service("", name); s != nil {
			return s.Status(ctx), nil
		}
		return service.Status{}, fmt.Errorf("this terminal has no service %s", name)
	})
}
