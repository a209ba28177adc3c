package turn

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

const (
	whoIsPresent = "who_is_present"
	// lookGrace is how long vision may take beyond the listening and transcribing.
	lookGrace = 100 * time.Millisecond

	historyLife     = 5 * time.Minute
	historyMessages = 12
)

// caller is this user speaking in the room.
func (r Room) caller(key, user string) caller.Caller {
	if caller.Anonymous(user) {
		user = "guest"
	}
	return caller.Caller{Token: "voice:" + key, User: user, Guest: caller.Anonymous(user), Agent: r.Agent, Here: key, Allow: r.Allow}
}

// look asks vision in the background. Resident is empty unless it saw one face, and knew it.
func (e *exchange) look(ctx context.Context) (resident func() string, stop func()) {
	if e.room.unlisted { // no agent would limit a resident
		return func() string { return "" }, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	seen := make(chan string, 1)
	hub := caller.Caller{Token: e.who.Token, User: "voice", Here: e.who.Here}
	var looking sync.WaitGroup
	looking.Go(func() { seen <- e.onlyResident(ctx, hub) })
	return func() string {
		select {
		case user := <-seen:
			return user
		case <-time.After(lookGrace):
			return ""
		}
	}, func() { cancel(); looking.Wait() }
}

func (h *Host) onlyResident(ctx context.Context, hub caller.Caller) string {
	if _, hasVision := h.Router.Find(whoIsPresent); !hasVision {
		return ""
	}
	result, err := h.Router.Call(ctx, tool.Call{Caller: hub, Tool: whoIsPresent})
	var present struct{ People []struct{ UserID string } }
	if err != nil || json.Unmarshal(result.Parts().Structured, &present) != nil || len(present.People) != 1 {
		return ""
	}
	if user, err := caller.UserID(present.People[0].UserID); err == nil && !caller.Anonymous(user) {
		return user
	}
	return ""
}

// A history is what one person and the model have lately said in one room. Only that room's turn uses it.
type history struct {
	messages []message
	last     time.Time
}

func (h *history) recent() []message {
	if time.Since(h.last) > historyLife {
		h.messages = nil
	}
	return h.messages
}

func (h *history) add(asked, answered string) {
	all := append(h.recent(), message{Role: "user", Content: asked}, message{Role: "assistant", Content: answered})
	h.messages, h.last = all[max(0, len(all)-historyMessages):], time.Now()
}

// histories are those of recognised residents. Anyone else's ends with the turn.
type histories struct{ byRoomAndUser sync.Map }

func (h *histories) of(room, user string) *history {
	kept, _ := h.byRoomAndUser.LoadOrStore([2]string{room, user}, &history{})
	past, _ := kept.(*history)
	return past
}
