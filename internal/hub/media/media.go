// Package media fetches and decodes sound, and sends it to a room. Start at [Player.Tool].
package media

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"comstar/internal/hub/fetch"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	maxTracks = 32 // at once, in all rooms
	// startMargin is kept of a call's time, to answer in.
	startMargin = 500 * time.Millisecond
)

// A Player needs all its exported fields. It keeps nothing by room: a terminal says when a track is over.
type Player struct {
	Fetch   *fetch.Client
	Link    func(room string) terminal.Link
	Config  func() *Config
	Private func() []string // the paths to hide from the decoder
	Log     *slog.Logger

	mu      sync.Mutex
	tracks  map[string]context.CancelFunc
	closed  bool
	running sync.WaitGroup
}

type arguments struct {
	URL      string `json:"url"`
	Station  string `json:"station"`
	Announce bool   `json:"announce"`
}

type answer struct {
	OK    bool   `json:"ok"`
	Title string `json:"title"`
	Muted bool   `json:"muted,omitempty"`
}

// Tool is media_play. What was playing goes on until the new track has sound to give.
func (p *Player) Tool() tool.Tool { return tool.Typed(terminal.MediaPlay, p.play) }

func (p *Player) play(ctx context.Context, call tool.Call, in arguments) (answer, error) {
	address, name, err := p.choose(in)
	if err != nil {
		return answer{}, err
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-startMargin))
		defer cancel()
	}
	s := &sender{link: p.Link(call.Room), track: rand.Text(), announce: in.Announce, parts: make(chan part, partsAhead)}
	lasting, end, err := p.admit(s.track)
	if err != nil {
		return answer{}, err
	}
	p.running.Go(func() {
		defer close(s.parts)
		source := &source{fetch: p.Fetch, private: p.Private, name: name, out: s.parts}
		s.failure = source.play(lasting, address, 0)
	})
	title, muted, err := s.start(ctx)
	if err != nil {
		end()
		return answer{}, err
	}
	p.running.Go(func() {
		defer end()
		if err := s.run(lasting); err != nil && lasting.Err() == nil {
			p.Log.Warn("media ended early", "room", call.Room, "why", err)
		}
	})
	return answer{OK: true, Title: title, Muted: muted}, nil
}

func (p *Player) choose(in arguments) (address, name string, _ error) {
	switch {
	case (in.URL == "") == (in.Station == ""):
		return "", "", tool.Faultf(tool.InvalidParams, "give either url or station")
	case in.Station != "":
		return p.Config().find(in.Station)
	case !fetch.IsURL(in.URL):
		return "", "", tool.Faultf(tool.InvalidParams, "url takes one that starts with https:// or http://").
			WithHint("for a station's name, use station")
	}
	return in.URL, "", nil
}

// admit returns a context that outlasts the call.
func (p *Player) admit(track string) (_ context.Context, end func(), _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil, errors.New("the hub is stopping")
	}
	if len(p.tracks) >= maxTracks {
		return nil, nil, tool.Faultf(tool.Unavailable, "the hub is already playing %d things", maxTracks).WithHint("end one with media_stop")
	}
	if p.tracks == nil {
		p.tracks = map[string]context.CancelFunc{}
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.tracks[track] = cancel
	p.running.Add(1)
	return ctx, func() {
		defer p.running.Done()
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.tracks, track)
	}, nil
}

// Close ends every track, and waits for its decoder.
func (p *Player) Close() {
	defer p.running.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, cancel := range p.tracks {
		cancel()
	}
}
