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

// answerMargin lets a terminal's own verdict arrive before the caller's deadline.
const answerMargin = 300 * time.Millisecond

// maxAdopted bounds the tool lists of one terminal's services, which YAML aliases can inflate.
const maxAdopted = 2 << 20

// Adopt makes these the services that a room's terminal runs, and returns them.
// To this runtime the terminal is a device; its own does the queueing and retrying.
func (r *Runtime) Adopt(room string, offer terminal.Capabilities, link terminal.Link) []*Service {
	var services []*Service
	var complaint sync.Once
	var listed int
	for _, offered := range offer.Services {
		report := yamlfile.Report{Lenient: true} // the terminal may be newer
		definition := Parse("its file", offered.Source, &report)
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
			Definition: definition, GuestAllowed: offered.GuestAllowed, Room: room, runtime: r,
			backend: "terminal", driver: &remote{link, definition.Name, offer.Journal, offer.Run}, lane: &schedule.Lane{Slots: 2 * schedule.MaxQueued},
		})
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.services[room] = services; services == nil {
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
	order := terminal.RunRequest{
		Service: d.service, Method: request.Method.Name, Key: request.Key, Journal: d.journal, Idempotent: request.Method.Idempotent,
		Caller: request.Caller,
	}
	order.Arguments, _ = json.Marshal(request.Arguments)
	if !request.Deadline.IsZero() {
		order.WithinMs = max((time.Until(request.Deadline) - answerMargin).Milliseconds(), 1)
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	if order.Key != "" {
		go d.withdraw(ctx, request, hangUp)
	}
	verdict, err := terminal.RunRoute.Ask(ctx, d.link, order)
	if rpc.Unsent(err) {
		return nil, tool.AsFault(err, tool.Unavailable)
	} else if err != nil {
		return nil, errors.New(err.Error()) // whatever its code, it is no promise that nothing happened
	}
	if verdict.Fault != nil {
		return nil, verdict.Fault
	}
	return verdict.Output, nil
}

// withdraw takes an order that nobody wants out of the terminal's queue. Hanging up does so too, but loses the outcome of one that has begun.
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

func inquiry(key, device string) terminal.StatusRequest {
	journal, run, _ := strings.Cut(device, "/")
	return terminal.StatusRequest{Key: key, Journal: journal, Run: run}
}

func (d *remote) Ask(ctx context.Context, q driver.Question) (driver.Answer, error) {
	question := inquiry(q.Key, q.Device)
	question.AgeMs = q.Age.Milliseconds()
	switch verdict, err := terminal.StatusRoute.Ask(ctx, d.link, question); {
	case err != nil:
		return driver.Answer{}, err
	case verdict.Fault == nil:
		return driver.Answer{Done: true, Output: verdict.Output}, nil
	case verdict.Fault.Code == tool.Unavailable && verdict.Unbroken:
		return driver.Answer{}, nil
	}
	return driver.Answer{}, errors.New("the terminal cannot tell")
}

// tell passes the operator's word on, so that the terminal's record can expire. It may be lost.
func (d *remote) tell(ctx context.Context, op journal.Operation) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	word := inquiry(op.ID, op.Device)
	word.Happened = new(op.State == journal.Committed)
	_, _ = terminal.StatusRoute.Ask(ctx, d.link, word)
}

func (d *remote) Health(ctx context.Context) error {
	status, err := terminal.HealthRoute.Ask(ctx, d.link, d.service)
	if err != nil || status.Healthy {
		return err
	}
	return errors.New(status.Problem)
}

func (*remote) Close() error { return nil }
