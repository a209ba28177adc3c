package routine

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"go.uber.org/goleak"

	"comstar/internal/mcp/router"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func read(text string) ([]*Routine, *yamlfile.Report) {
	var file struct {
		Routines yamlfile.Entries[Routine] `yaml:"routines"`
	}
	report := &yamlfile.Report{}
	report.Decode("agent.yaml", []byte("routines: {"+text+"}"), &file)
	return Load(file.Routines, nil), report
}

func zoneOf(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	check(t, err)
	return zone
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// A house is a Runner in a bubble, with the real router and a wall clock that can be set. Its kitchen is in Berlin.
type house struct {
	*Runner
	t      *testing.T
	zone   *time.Location
	router *router.Router
	file   string
	text   string
	stop   func()

	state  sync.Mutex
	offset time.Duration
	calls  []tool.Call
	times  []string
	device func(context.Context) error
}

func inHouse(t *testing.T, now, routines string, test func(*house)) {
	t.Helper()
	file := filepath.Join(t.TempDir(), FileName)
	synctest.Test(t, func(t *testing.T) {
		h := &house{t: t, zone: zoneOf(t, "Europe/Berlin"), file: file, text: routines}
		names, _ := router.LoadNames(nil, nil)
		h.router = router.New(names, slog.New(slog.DiscardHandler))
		feed := tool.Spec{Name: "feed", Input: tool.Fields{{Name: "grams", Type: tool.Int}, {Name: "note", Type: tool.String}}}
		disarm := tool.Spec{Name: "disarm", Input: tool.Fields{{Name: "code", Type: tool.String, Required: true}}}
		h.router.Replace("test",
			&router.Provider{ID: "feeder", OwnNames: true, Tools: []tool.Listing{feed.Listing()}, Call: h.note},
			&router.Provider{ID: "home.security", OwnNames: true, Tools: []tool.Listing{disarm.Listing()}, Call: h.note})
		h.setClock(now)
		h.start()
		h.SetZone("kitchen", h.zone)
		defer func() { h.stop() }()
		test(h)
	})
}

func (h *house) start() {
	h.Runner = New(Options{
		File: h.file, Router: h.router, Now: h.clock, Log: slog.New(slog.DiscardHandler),
		Paired: func(room string) bool { return room == "kitchen" },
		Prompt: func(ctx context.Context, who caller.Caller, text string) (bool, error) {
			_, err := h.note(ctx, tool.Call{Caller: who, Tool: text})
			return false, err
		},
	})
	h.reload(h.text)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	runner := h.Runner
	running.Go(func() { _ = runner.Run(ctx) })
	h.stop = func() { cancel(); running.Wait() }
	synctest.Wait()
}

// restart keeps the hub away for so long. No terminal names its zone afterwards.
func (h *house) restart(away time.Duration) {
	h.stop()
	h.pass(away)
	h.start()
}

func (h *house) reload(text string) {
	routines, report := read(text)
	check(h.t, report.Err())
	h.text = text
	h.Apply(routines)
	synctest.Wait()
}

func (h *house) clock() time.Time {
	h.state.Lock()
	defer h.state.Unlock()
	return time.Now().Add(h.offset)
}

func (h *house) setClock(text string) {
	now, err := time.ParseInLocation("2006-01-02 15:04", text, h.zone)
	check(h.t, err)
	h.state.Lock()
	defer h.state.Unlock()
	h.offset = time.Until(now)
}

func (h *house) pass(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

func (h *house) happens(kind, detail string) {
	h.Notice("kitchen", terminal.Event{Type: kind, Detail: detail})
	synctest.Wait()
}

func (h *house) setDevice(device func(context.Context) error) {
	h.state.Lock()
	defer h.state.Unlock()
	h.device = device
}

func (h *house) takes(length time.Duration) {
	h.setDevice(func(context.Context) error { time.Sleep(length); return nil })
}

func (h *house) note(ctx context.Context, call tool.Call) (tool.Result, error) {
	now := h.clock().In(h.zone).Format("Jan 2 15:04:05 MST")
	h.state.Lock()
	device := h.device
	h.state.Unlock()
	var err error
	if device != nil {
		err = device(ctx)
	}
	h.state.Lock()
	defer h.state.Unlock()
	if err == nil {
		h.calls, h.times = append(h.calls, call), append(h.times, now)
	}
	return tool.Success(struct{}{}), err
}

// firedAt checks when the calls that worked began.
func (h *house) firedAt(want ...string) {
	h.t.Helper()
	h.state.Lock()
	defer h.state.Unlock()
	same(h.t, h.times, want...)
}

func (h *house) called(want ...string) {
	h.t.Helper()
	var names []string
	for _, call := range h.calls {
		names = append(names, call.Tool)
	}
	same(h.t, names, want...)
}

// recorded checks the first routine's firings, oldest first, without their reasons.
func (h *house) recorded(want ...string) {
	h.t.Helper()
	var outcomes []string
	for _, f := range slices.Backward(h.List()[0].Firings) {
		outcome, _, _ := strings.Cut(f.String(), ":")
		outcomes = append(outcomes, outcome)
	}
	same(h.t, outcomes, want...)
}

func (h *house) doctorSays(want string) {
	h.t.Helper()
	found := h.List()[0].finding()
	if got := fmt.Sprintf("%s: %s; %s", found.State, found.Detail, found.Fix); !regexp.MustCompile(want).MatchString(got) {
		h.t.Errorf("doctor says %q, want %q", got, want)
	}
}
