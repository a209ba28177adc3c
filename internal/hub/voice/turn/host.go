package turn

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/tool"
)

// Talk is what the present configuration says about spoken turns.
type Talk struct {
	Rooms    map[string]Room // by key
	Skills   []*skill.Skill
	Stations []string
	Chat     Chat
	Engines  Engines // if nil, they speak English and are not set up

	models sync.Map // *chatModel, by modelKey
}

// Engines are *speech.Engines.
type Engines interface {
	Language() string
	SetUp() bool
}

func (t *Talk) setUp() bool { return t.Engines != nil && t.Engines.SetUp() }

// Language is the one that is spoken, as a code such as "en".
func (t *Talk) Language() string {
	if t.Engines == nil {
		return "en"
	}
	return t.Engines.Language()
}

// A Room is one that has spoken turns.
type Room struct {
	Agent, Prompt, Model string
	User                 string // unless vision knows who is there; empty for a guest
	Allow                []string

	unlisted bool // it has no agent, and so no model, and whoever speaks there is a guest
}

// Voice is *voice.Voice.
type Voice interface {
	Hear(ctx context.Context, room string, wait time.Duration, afterWake bool) (voice.Utterance, error)
	Caption(ctx context.Context, room, heard string)
	Say(ctx context.Context, room, text string) (muted bool, _ error)
	SayEach(ctx context.Context, room string, sentences <-chan string) (muted bool, _ error)
}

// Router is *router.Router.
type Router interface {
	Tools(caller.Caller) []tool.Listing
	Providers() ([]*router.Provider, <-chan struct{})
	Find(name string) (tool.Listing, bool)
	Call(context.Context, tool.Call) (tool.Result, error)
	CallProvider(ctx context.Context, address string, call tool.Call) (tool.Result, error)
}

// Clients is *events.Log.
type Clients interface {
	Attended(room string) bool
	Offer(ctx context.Context, room, text string) (taken bool)
}

// A Host holds the rooms' turns, one at a time in each.
type Host struct {
	Voice  Voice
	Router Router
	// Terminal runs a terminal's own tool, with no access check.
	Terminal tool.Func
	Talk     func() *Talk
	// IDs keeps a turn in its room through a rename. It may be nil.
	IDs *roomid.Table
	// Zone gives a room's time zone. If it is nil, all have the hub's.
	Zone func(room string) *time.Location
	// Followed reports whether a client follows a room's events, and so may answer there itself. If it is nil, none does.
	Followed func(room string) bool
	// Clients that take a room's utterances have the first chance at each request. It may be nil.
	Clients Clients
	Log     *slog.Logger

	histories histories
	contest   contest
	turns     sync.WaitGroup // and warm-ups and captions

	mu     sync.Mutex
	start  func(room string) // nil unless Run is running
	latest map[string]*turn  // by room, while it runs
}

// A turn is a request, and the answers to any questions that it leads to.
type turn struct {
	room string
	// wanted ends when the room interrupts. That stops the model and the voice, but no call under way, whose outcome would be lost.
	wanted    context.Context
	interrupt context.CancelCauseFunc
	listening atomic.Bool
	previous  <-chan struct{} // closed once the turn that this one interrupted has ended; nil if there was none
	ended     chan struct{}
	anonymous history
}

func newTurn(ctx context.Context, room string) *turn {
	t := &turn{room: room, ended: make(chan struct{})}
	t.wanted, t.interrupt = context.WithCancelCause(ctx)
	t.listening.Store(true)
	return t
}

// Woken starts a turn in the room, and interrupts one that is answering there. It does not block.
func (h *Host) Woken(room string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.latest[room]; t != nil && t.listening.Load() && t.wanted.Err() == nil {
		return // the terminal has begun that listening afresh
	}
	if h.start != nil {
		h.start(room)
	}
}

// Stop interrupts the room's turn, unless it is listening: then the word is part of a request.
func (h *Host) Stop(room string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.latest[room]; t != nil && !t.listening.Load() {
		t.interrupt(voice.ErrInterrupted)
	}
}

// Run lets turns start until ctx ends, and then waits for them.
func (h *Host) Run(ctx context.Context) error {
	h.mu.Lock()
	h.latest = map[string]*turn{}
	h.start = func(room string) {
		ctx := h.IDs.Pin(ctx, room)
		t := newTurn(ctx, room)
		if previous := h.latest[room]; previous != nil {
			previous.interrupt(voice.ErrInterrupted)
			t.previous = previous.ended
		}
		h.latest[room] = t
		h.turns.Go(func() {
			h.runTurn(ctx, t)
			h.forget(t)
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

func (h *Host) forget(t *turn) {
	t.interrupt(nil)
	t.awaitPrevious()
	close(t.ended)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.latest[t.room] == t {
		delete(h.latest, t.room)
	}
}

// awaitPrevious keeps a room's calls in the order of its requests, and its history to one turn at a time.
func (t *turn) awaitPrevious() {
	if t.previous != nil {
		<-t.previous
	}
}

// roomFor reports whether a wake word in this room starts a turn.
func (h *Host) roomFor(talk *Talk, key string) (Room, bool) {
	if room, listed := talk.Rooms[key]; listed {
		return room, true
	}
	followed := h.Followed != nil && h.Followed(key)
	attended := h.Clients != nil && h.Clients.Attended(key)
	return Room{unlisted: true}, attended || talk.setUp() && !followed
}
