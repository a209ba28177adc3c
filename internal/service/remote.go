package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/journal"
	"comstar/internal/service/schedule"
)

// answerMargin lets a terminal's own result arrive before the caller's deadline.
const answerMargin = 300 * time.Millisecond

// maxAdopted bounds the tool lists of one terminal's services, which YAML aliases can inflate.
const maxAdopted = 2 << 20

// Adopt makes these the services that a room's terminal runs, and returns them.
// To this runtime the terminal is a device; its own does the queueing and retrying.
func (r *Runtime) Adopt(room string, capabilities terminal.Capabilities, link terminal.Link) []*Service {
	var services []*Service
	var complaint sync.Once
	var listed int
	for _, declared := range capabilities.Services {
		report := yamlfile.Report{Lenient: true} // the terminal may be newer
		definition := Parse("its file", declared.Source, &report)
		if err := report.Err(); err != nil {
			complaint.Do(func() { r.log.Warn("ignored a terminal's service", "room", room, "why", fmt.Sprintf("%.500s", err)) })
			continue
		}
		for i := range definition.Methods {
			m := &definition.Methods[i]
			m.Timeout, m.Attempts = maxTimeout, 1
			listing, _ := json.Marshal(m.Spec(definition.Name).Listing())
			listed += len(listing)
		}
		if listed > maxAdopted {
			r.log.Warn("ignored a terminal's further services: their tool lists are over 2 MiB", "room", room)
			break
		}
		services = append(services, &Service{
			Definition: definition, GuestAllowed: declared.GuestAllowed, Room: room, runtime: r,
			backend: "terminal", driver: &remote{link, definition.Name, capabilities.Journal, capabilities.Run},
			lane: &schedule.Lane{Slots: 2 * schedule.MaxQueued},
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.services[room] = services
	if services == nil {
		delete(r.services, room)
	}
	return services
}

// remote is the driver of a service that runs on a terminal.
type remote struct {
	link                  terminal.Link
	service, journal, run string
}

func (d *remote) Device() string { return strings.TrimSuffix(d.journal+"/"+d.run, "/") }

func (d *remote) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	run := terminal.RunRequest{
		Service: d.service, Method: request.Method.Name, Key: request.Key, Journal: d.journal, Idempotent: request.Method.Idempotent,
		Caller: request.Caller,
	}
	run.Arguments, _ = json.Marshal(request.Arguments)
	if !request.Deadline.IsZero() {
		run.WithinMs = max((time.Until(request.Deadline) - answerMargin).Milliseconds(), 1)
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	if run.Key != "" {
		go d.withdraw(ctx, request, hangUp)
	}
	result, err := terminal.RunRoute.Ask(ctx, d.link, run)
	if rpc.Unsent(err) {
		return nil, tool.AsFault(err, tool.Unavailable)
	} else if err != nil {
		return nil, errors.New(err.Error()) // whatever its code, it is no promise that nothing happened
	}
	if result.Fault != nil {
		return nil, result.Fault
	}
	return result.Output, nil
}

// withdraw takes a request that nobody wants out of the terminal's queue. Hanging up does so too, but loses the
// outcome of one that has begun.
func (d *remote) withdraw(ctx context.Context, request driver.Request, hangUp func()) {
	select {
	case <-request.Unwanted:
	case <-ctx.Done():
		return
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if withdrawn, _ := terminal.WithdrawRoute.Ask(ctx, d.link, request.Key); !withdrawn {
		hangUp()
	}
}

func statusRequest(key, device string) terminal.StatusRequest {
	journal, run, _ := strings.Cut(device, "/")
	return terminal.StatusRequest{Key: key, Journal: journal, Run: run}
}

func (d *remote) Ask(ctx context.Context, q driver.Question) (driver.Answer, error) {
	question := statusRequest(q.Key, q.Device)
	question.AgeMs = q.Age.Milliseconds()
	switch result, err := terminal.StatusRoute.Ask(ctx, d.link, question); {
	case err != nil:
		return driver.Answer{}, err
	case result.Fault == nil:
		return driver.Answer{Done: true, Output: result.Output}, nil
	case result.Fault.Code == tool.Unavailable && result.Unbroken:
		return driver.Answer{}, nil
	}
	return driver.Answer{}, errors.New("the terminal cannot tell")
}

// reportSettled passes the operator's decision on, so that the terminal's record can expire. It may be lost.
func (d *remote) reportSettled(ctx context.Context, op journal.Operation) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	settled := statusRequest(op.ID, op.Device)
	settled.Happened = new(op.State == journal.Committed)
	_, _ = terminal.StatusRoute.Ask(ctx, d.link, settled)
}

func (d *remote) Health(ctx context.Context) error {
	status, err := terminal.HealthRoute.Ask(ctx, d.link, d.service)
	if err != nil || status.Healthy {
		return err
	}
	return errors.New(status.Problem)
}

func (*remote) Close() error { return nil }
