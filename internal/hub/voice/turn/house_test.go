package turn

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/hub/voice"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// A house is a home with the real voice.Voice, in a bubble. Its engines and terminals are stand-ins that take time.
type house struct {
	*home
	began    time.Time
	released bool // its terminals know no pauses or captions

	mu          sync.Mutex
	requests    map[string][]request // by room
	transcripts map[string]string    // by sound
	timeline    []string
	cutIn       chan struct{}
}

// A request is said in a room. Its sound is its text, unless given.
type request struct {
	text  string
	sound []byte
	lasts time.Duration // from the start of listening to the pause; 2 s unless given
}

const (
	hangover    = 800 * time.Millisecond
	recognition = 500 * time.Millisecond
	sentenceFor = 3 * time.Second
)

func inHouse(t *testing.T, test func(*testing.T, *house)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		h := &house{
			home: newHome(t, Room{}), began: time.Now(),
			requests: map[string][]request{}, transcripts: map[string]string{}, cutIn: make(chan struct{}),
		}
		h.talk.Rooms["hall"] = h.talk.Rooms["kitchen"]
		h.Voice = &voice.Voice{Rooms: h, Engines: func() (voice.Engines, []speech.Phrase) { return engines{h}, nil }}
		go func() { _ = h.Run(t.Context()) }()
		synctest.Wait()
		test(t, h)
	})
}

// wake says the wake word, and then each request when the room next listens.
func (h *house) wake(room string, requests ...request) {
	h.mu.Lock()
	for _, r := range requests {
		if r.sound == nil {
			r.sound = []byte(r.text)
		}
		if r.lasts == 0 {
			r.lasts = 2 * time.Second
		}
		h.transcripts[string(r.sound)] = r.text
		h.requests[room] = append(h.requests[room], r)
	}
	h.mu.Unlock()
	h.Woken(room)
}

// story is what the rooms said, once all is over.
func (h *house) story() []string {
	time.Sleep(10 * time.Minute)
	synctest.Wait()
	return h.timeline
}

func (h *house) record(room, what string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.timeline = append(h.timeline, fmt.Sprintf("%v %s: %s", time.Since(h.began), room, what))
}

func pass(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *house) Link(room string) terminal.Link {
	return func(ctx context.Context, path string, in, out any) error {
		switch {
		case path == terminal.SpeakRoute.Path:
			return h.play(ctx, room, in.(terminal.Clip), out.(*terminal.Spoken))
		case path == terminal.ListenRoute.Path:
			return h.listen(ctx, room, in.(terminal.Listen), out.(*terminal.Heard))
		case h.released:
			return tool.Faultf(tool.DeviceError, "too old")
		case path == terminal.CaptionRoute.Path:
			h.record(room, "shows "+in.(terminal.Caption).Heard)
			return nil
		}
		return h.pause(ctx, room, out.(*terminal.Heard))
	}
}

func (h *house) play(ctx context.Context, room string, clip terminal.Clip, out *terminal.Spoken) error {
	h.record(room, clip.Text)
	select {
	case <-time.After(sentenceFor):
	case <-h.cutIn:
		out.Interrupted = true
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (h *house) next(room string) (r request, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.requests[room]) == 0 {
		return r, false
	}
	return h.requests[room][0], true
}

func (h *house) pause(ctx context.Context, room string, out *terminal.Heard) error {
	r, ok := h.next(room)
	if !ok {
		return nil
	}
	out.PCM = r.sound
	return pass(ctx, r.lasts)
}

func (h *house) listen(ctx context.Context, room string, in terminal.Listen, out *terminal.Heard) error {
	if !in.AfterWake {
		h.record(room, "listens again")
	}
	r, ok := h.next(room)
	if !ok {
		return pass(ctx, time.Duration(in.WaitMs)*time.Millisecond)
	}
	err := pass(ctx, r.lasts+hangover)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests[room], out.PCM = h.requests[room][1:], r.sound
	return err
}

type engines struct{ *house }

func (engines) Say(_ context.Context, sentence string) (terminal.Clip, error) {
	return terminal.Clip{PCM: []byte(sentence)}, nil
}

func (e engines) Transcribe(ctx context.Context, pcm []byte, _ []speech.Phrase) (string, error) {
	err := pass(ctx, recognition)
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.transcripts[string(pcm)], err
}

// spoken leaves the captions out of a story.
func spoken(story []string) (said []string) {
	for _, line := range story {
		if !strings.Contains(line, ": shows ") {
			said = append(said, line)
		}
	}
	return said
}
