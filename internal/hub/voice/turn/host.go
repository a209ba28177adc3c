package turn

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

// Talk is what the present configuration says about spoken turns.
type Talk struct {
	Rooms   map[string]Room // by key
	Skills  []*skill.Skill
	Chat    Chat
	Engines Engines // if nil, they speak English and are not set up

	models sync.Map // *chatModel, by modelKey
}

// Engines are *speech.Engines.
type Engines interface {
	Language() string
	SetUp() bool
}

// Language is the one that is spoken, as a code such as "en".
func (t *Talk) Language() string {
	if t.Engines == nil {
		return "en"
	}
	return t.Engines.Language()
}

// A Room is one that has an agent.
type Room struct {
	Agent, Prompt, Model string
	User                 string // unless vision knows who is there; empty for a guest
	Allow                []string
}

// Voice is *voice.Voice.
type Voice interface {
	Hear(ctx context.Context, room string, wait time.Duration, afterWake bool) ([]byte, error)
	Transcribe(ctx context.Context, pcm []byte) (string, error)
	Say(ctx context.Context, room, text string) (muted bool, _ error)
}

// Router is *router.Router.
type Router interface {
	Tools(caller.Caller) []tool.Listing
	Providers() ([]*router.Provider, <-chan struct{})
	Find(name string) (tool.Listing, bool)
	Call(context.Context, tool.Call) (tool.Result, error)
	CallProvider(ctx context.Context, address string, call tool.Call) (tool.Result, error)
}

// A Host holds the rooms' turns, one at a time in each.
type Host struct {
	Voice  Voice
	Router Router
	// Terminal runs a terminal's own tool, with no access check.
	Terminal tool.Func
	Talk     func() *Talk
	// Zone gives a room's time zone. If it is nil, all have the hub's.
	Zone func(room string) *time.Location
	Log  *slog.Logger

	histories histories
	turns     sync.WaitGroup // and warm-ups

	mu    sync.Mutex
	start func(room string) // nil unless Run is running
	busy  map[string]bool
}

// Woken starts a turn in the room, if it has an agent and none is running. It does not block.
func (h *Host) Woken(room string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.start != nil && !h.busy[room] {
		h.busy[room] = true
		h.start(room)
	}
}

// Run lets turns start until ctx ends, and then waits for them.
func (h *Host) Run(ctx context.Context) error {
	h.mu.Lock()
	h.busy = map[string]bool{}
	h.start = func(room string) {
		h.turns.Go(func() {
			h.runTurn(ctx, room)
			h.mu.Lock()
			defer h.mu.Unlock()
			delete(h.busy, room)
		})
	}
	h.mu.Unlock()
	<-ctx.Done()
	h.mu.Lock()
	h.start = nil
	h.mu.Unlock()
	h.turns.Wait()
	return nil
}
