// Package service runs the services that YAML files describe. A call goes from [Service.Provider]
// through package operation, if it is a side effect, to attempt.go, which queues it and acts.
package service

import (
	"context"
	"encoding/json"
	"fmt"

	"comstar/internal/mcp/router"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/home"
	"comstar/internal/service/operation"
	"comstar/internal/service/schedule"
)

// A Service is a definition joined to a device.
type Service struct {
	*Definition
	GuestAllowed bool
	Room         string // set when a terminal runs it, and this is the hub's side

	runtime *Runtime
	entry   *Entry
	backend string
	driver  driver.Driver
	lane    *schedule.Lane
}

// Provider offers the service's methods as tools.
func (s *Service) Provider() *router.Provider {
	var set tool.Set
	rooms := map[string]router.RoomArgument{}
	for _, m := range s.Methods {
		set = append(set,
			tool.Tool{Spec: m.Spec(s.Name), Run: func(ctx context.Context, call tool.Call, values tool.Values) (tool.Result, error) {
				in := intent{service: s, method: m, caller: call.Caller, arguments: values}
				in.key, _ = values[operation.KeyArgument].(string)
				in.repeatOf, _ = values[operation.RepeatArgument].(string)
				delete(values, operation.KeyArgument)
				delete(values, operation.RepeatArgument)
				return in.result(in.call(ctx))
			}})
		argument := m.RoomArgument(s.Name)
		if argument.Name != "" && home.NarrowsAll(s.Name, s.backend) {
			argument.NarrowsAll = true
		}
		rooms[m.Name] = argument
	}
	p := &router.Provider{
		ID: router.ID(s.Name), Room: s.Room, RoomArguments: rooms, GuestAllowed: s.GuestAllowed,
		Kind: router.Service, Tools: set.Listings(), Call: set.Call,
	}
	if s.Room != "" {
		p.ID, p.Aliases = router.ClientID(s.Name), []string{s.Name}
	}
	return p
}

// address tells the same service in two rooms apart.
func (s *Service) address() string { return s.Name + "/" + s.Room }

// absent stands in for a driver that is not configured, or could not be opened.
type absent struct{ fault *tool.Fault }

func noBackend(name string) absent {
	return absent{tool.Faultf(tool.Unavailable, "the service %s has no backend", name).
		WithHint(`give its entry under mcp.services one, such as backend: {type: http, url: "http://127.0.0.1:9000"}`)}
}

func unopened(name string, err error) absent {
	return absent{tool.AsFault(fmt.Errorf("the backend of %s could not be opened: %w", name, err), tool.Unavailable)}
}

func (a absent) Do(context.Context, driver.Request) (json.RawMessage, error) { return nil, a.fault }
func (a absent) Health(context.Context) error                                { return a.fault }
func (absent) Close() error                                                  { return nil }
