// Package voice speaks and listens in rooms, and offers that as tools.
package voice

import (
	"context"
	"sync"
	"time"

	"comstar/internal/hub/voice/events"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// maxUtterance is how long someone may go on once they have begun.
const maxUtterance = 15 * time.Second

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
	Events *events.Log
	// Engines returns the present configuration's, and the phrases that its skills expect.
	Engines func() (Engines, []speech.Phrase)

	mu     sync.Mutex
	queues map[string]*queue
}

// Hear returns the sound of one utterance, or none if nobody spoke.
func (v *Voice) Hear(ctx context.Context, room string, wait time.Duration, afterWake bool) ([]byte, error) {
	limit := wait + maxUtterance
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)*3/4) // the rest is for transcribing
	}
	request := terminal.Listen{WaitMs: min(wait, limit).Milliseconds(), MaxMs: limit.Milliseconds(), AfterWake: afterWake}
	heard, err := terminal.ListenRoute.Ask(ctx, v.Rooms.Link(room), request)
	if err != nil {
		return nil, err
	}
	if heard.Fault != nil {
		return nil, heard.Fault
	}
	if most := int((limit + 5*time.Second).Seconds()) * 2 * terminal.HeardRate; len(heard.PCM) > most {
		return nil, tool.Faultf(tool.DeviceError, "the terminal in %s sent more sound than was asked for", room)
	}
	return heard.PCM, nil
}

// Transcribe gives no text for no sound.
func (v *Voice) Transcribe(ctx context.Context, pcm []byte) (string, error) {
	if len(pcm) == 0 {
		return "", nil
	}
	engines, likely := v.Engines()
	return engines.Transcribe(ctx, pcm, likely)
}
