// Package voice speaks and listens in rooms, and offers that as tools.
package voice

import (
	"context"
	"sync"

	"comstar/internal/hub/voice/events"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/terminal"
)

// Rooms are the terminals.
type Rooms interface {
	Keys() []string
	Link(room string) terminal.Link
}

// Engines are *speech.Engines.
type Engines interface {
	Say(ctx context.Context, sentence string) (terminal.Clip, error)
	Transcribe(ctx context.Context, pcm []byte, likely []speech.Phrase) (string, error)
}

// A Voice outlives any one configuration, so that a reload lets no two voices overlap.
type Voice struct {
	Rooms  Rooms
	IDs    *roomid.Table // may be nil
	Events *events.Log
	// Engines returns the present configuration's, and the phrases that its skills expect.
	Engines func() (Engines, []speech.Phrase)
	// MayListen reports whether a caller has the tool listen.
	MayListen func(caller.Caller) bool

	asking sync.Map // the ids of the rooms with a question open
	mu     sync.Mutex
	queues map[string]*queue // by room id
}

// link leads to the room that ctx is pinned to under this name.
func (v *Voice) link(ctx context.Context, room string) terminal.Link {
	return v.Rooms.Link(v.IDs.Present(ctx, room))
}
