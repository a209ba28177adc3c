package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"comstar/internal/driver"
	"comstar/internal/journal"
	"comstar/internal/rpc"
	"comstar/internal/service/schedule"
	"comstar/internal/terminal"
	"comstar/internal/tool"
	"comstar/internal/yamlfile"
)

// answerMargin lets a terminal's own verdict arrive before the caller's deadline.
const answerMargin = 300 * time.Millisecond

// maxAdopted bounds the tool lists of one terminal's services, which YAML aliases can inflate.
const maxAdopted = 2 << 20

// A Link posts JSON to one terminal's routes. It returns *rpc.NotSent if that is certain.
type Link func(ctx context.Context, path string, question, answer any) error

// Adopt makes these the services that a room's terminal runs, and returns them.
// To this runtime the terminal is a device; its own does the queueing and retrying.
func (r *Runtime) Adopt(room string, offer terminal.Offer, link Link) []*Service {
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
			Definition: definition, GuestAllowed: offered.GuestAllowed, Room: room, Device: offer.Journal, runtime: r,
			backend: "terminal", driver: &remote{link, definition.Name, offer.Journal}, lane: &schedule.Lane{Slots: 2 * schedule.MaxQueued},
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
	link             Link
	service, journal string
}

func (d *remote) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	order := terminal.Order{
		Service: d.service, Method: request.Method.Name, Key: request.Key, Journal: d.journal, Idempotent: request.Method.Idempotent,
		User: request.Caller.User, Guest: request.Caller.Guest,
	}
	order.Arguments, _ = json.Marshal(request.Arguments)
	if !request.Deadline.IsZero() {
		order.WithinMs = max((time.Until(request.Deadline) - answerMargin).Milliseconds(), 1)
	}
	var verdict terminal.Verdict
	err := d.link(ctx, terminal.OrderPath, order, &verdict)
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

func (d *remote) Ask(ctx context.Context, q driver.Question) (answer driver.Answer, _ error) {
	var verdict terminal.Verdict
	err := d.link(ctx, terminal.InquiryPath, terminal.Inquiry{Key: q.Key, Journal: q.Device, AgeMs: q.Age.Milliseconds()}, &verdict)
	if err == nil && verdict.Fault != nil && verdict.Fault.Code != tool.Unavailable {
		err = verdict.Fault
	}
	return driver.Answer{Done: verdict.Fault == nil, Output: verdict.Output}, err
}

// tell passes the operator's word on, so that the terminal's record can expire. It may be lost.
func (d *remote) tell(ctx context.Context, op journal.Operation) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	inquiry := terminal.Inquiry{Key: op.ID, Journal: op.Device, Happened: new(op.State == journal.Committed)}
	_ = d.link(ctx, terminal.InquiryPath, inquiry, &terminal.Verdict{})
}

func (d *remote) Health(ctx context.Context) error {
	var status Status
	if err := d.link(ctx, terminal.HealthPath, d.service, &status); err != nil || status.Healthy {
		return err
	}
	return errors.New(status.Problem)
}

func (*remote) Close() error { return nil }
