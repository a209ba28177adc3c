package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
)

const houseFile = `
name: %s
methods:
  - name: feed
    input: {grams: {type: int, default: 1}, code: {type: string, secret: true}}
    output: {count: {type: int, required: true}}
    retry: {max_attempts: 3, backoff_ms: 100}
  - {name: set, idempotent: true, retry: {max_attempts: 3, backoff_ms: 100}}
  - {name: alarm, priority: P0, idempotent: true}
  - {name: sync, priority: P2, idempotent: true, timeout_ms: 600000}
  - {name: note, input: {a: {type: string}}}
  - {name: bill, priority: P2}
`

// A device counts the attempts that reach it.
type device struct {
	mu       sync.Mutex
	requests []driver.Request
	react    reaction
	verdict  *driver.Answer
}

type reaction func(context.Context, driver.Request) error

func fails(err error) reaction { return func(context.Context, driver.Request) error { return err } }

func takes(d time.Duration) reaction {
	return func(ctx context.Context, _ driver.Request) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *device) set(react reaction, verdict *driver.Answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.react, d.verdict = react, verdict
}

func (d *device) seen() []driver.Request {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.requests)
}

func (d *device) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	d.mu.Lock()
	d.requests = append(d.requests, request)
	count, react := len(d.requests), d.react
	d.mu.Unlock()
	if react != nil {
		if err := react(ctx, request); err != nil {
			return nil, err
		}
	}
	return fmt.Appendf(nil, `{"count":%d}`, count), nil
}

func (d *device) Ask(context.Context, driver.Question) (driver.Answer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.verdict == nil {
		return driver.Answer{}, errors.New("it cannot tell")
	}
	return *d.verdict, nil
}

func (*device) Health(context.Context) error { return nil }
func (*device) Close() error                 { return nil }

// A house is a runtime with two services, house and shed, on one device.
type house struct {
	*Runtime
	device
	t     testing.TB
	path  string
	slots int

	providers sync.Map // by *Service, since a hub too makes each once
}

func newHouse(t testing.TB, slots int) *house {
	h := &house{t: t, path: t.TempDir(), slots: slots}
	h.boot(0)
	t.Cleanup(func() { h.Runtime.Close() })
	return h
}

// inHouse runs a test in fake time.
func inHouse(t *testing.T, name string, test func(*testing.T, *house)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, func(t *testing.T) { test(t, newHouse(t, 1)) })
	})
}

func (h *house) boot(keep time.Duration) {
	h.Runtime = must.Get(Open(h.path, slog.New(slog.DiscardHandler)))
	var entries []*Entry
	for _, name := range []string{"house", "shed"} {
		var report yamlfile.Report
		definition := Parse(name, fmt.Appendf(nil, houseFile, name), &report)
		if err := report.Err(); err != nil {
			h.t.Fatal(err)
		}
		entries = append(entries, &Entry{Definition: definition, Concurrency: &h.slots, open: func(driver.Env) (driver.Driver, error) { return &h.device, nil }})
	}
	h.Operations().Configure(operation.Settings{Keep: keep})
	h.Apply(entries, driver.Env{})
}

// A request is a call to the house's feed by resident, unless it says otherwise.
type request struct {
	service, method, user, arguments string
	patience                         time.Duration
	hangUp                           time.Duration // after which the caller leaves, if set
}

const keyed = `{"idempotency_key":"k"}`

type answer struct {
	tool.Fault
	tool.Parts
}

func (h *house) provider(name string) *router.Provider {
	s := h.Service("", name)
	made, _ := h.providers.LoadOrStore(s, sync.OnceValue(s.Provider))
	return made.(func() *router.Provider)()
}

func (h *house) call(r request) answer {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(r.patience, time.Hour))
	defer cancel()
	if r.hangUp > 0 {
		defer time.AfterFunc(r.hangUp, cancel).Stop()
	}
	result, err := h.provider(cmp.Or(r.service, "house")).Call(ctx, tool.Call{
		Caller: caller.Caller{User: cmp.Or(r.user, "resident")}, Tool: cmp.Or(r.method, "feed"), Arguments: json.RawMessage(cmp.Or(r.arguments, "{}")),
	})
	if err != nil {
		return answer{Fault: *tool.AsFault(err, "not a fault")}
	}
	return answer{Parts: result.Parts()}
}

// begin starts a call, and lets it get as far as it can.
func (h *house) begin(r request) <-chan answer {
	done := make(chan answer, 1)
	go func() { done <- h.call(r) }()
	synctest.Wait()
	return done
}

const success tool.Code = ""

// expect makes a call, and checks its code and how many attempts the device has had in all.
func (h *house) expect(r request, code tool.Code, attempts int) answer {
	h.t.Helper()
	a := h.call(r)
	if got := len(h.seen()); a.Code != code || got != attempts {
		h.t.Fatalf("%+v gave %q (%s) with %d attempts; want %q with %d", r, a.Code, a.Message, got, code, attempts)
	}
	return a
}

func (h *house) latest(want journal.State) journal.Operation {
	h.t.Helper()
	ops := must.Get(h.journal.Recent(1))
	if len(ops) == 0 || ops[0].State != want {
		h.t.Fatalf("the latest operation is %+v, want %s", ops, want)
	}
	return ops[0]
}

func (h *house) restart() {
	h.Runtime.Close()
	h.boot(0)
}
