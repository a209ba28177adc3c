package hadiscovery

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

const (
	maxWaiting  = 16                    // commands, in one room
	commandLife = 10 * time.Second      // from its arrival, waiting included
	pollEvery   = 2 * time.Second       // at most, in one room
	pollSpacing = 10 * time.Millisecond // on average, over all rooms
	pollTimeout = 5 * time.Second
)

// A room's goroutine alone reads and sets its terminal, so its commands and readings keep their
// order, and hold up no other room.
type room struct {
	id            string // in Discovery.IDs
	commands      chan command
	announcements chan command
	pollNow       chan struct{}
	stop          context.CancelFunc

	read time.Time // when the board last read the terminal; by the link's goroutine
	view view      // under the link's mu
	sent *view     // by the link's goroutine; nil if the broker may lack some of it
}

type command struct {
	call    tool.Call
	expires time.Time
}

func (l *link) runRoom(ctx context.Context, r *room) {
	for ctx.Err() == nil {
		var poll <-chan time.Time
		if announces := l.read(ctx, r); !announces {
			poll = time.After(l.pollPause())
		}
		select {
		case c := <-r.commands:
			l.execute(ctx, r, c)
		case <-r.pollNow:
		case <-poll:
		case <-ctx.Done():
		}
	}
}

func (l *link) pollPause() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	pause := max(pollEvery, time.Duration(len(l.rooms))*pollSpacing)
	return pause + rand.N(pause/4) // so that rooms drift apart
}

// read reports whether the terminal answered, and will announce its next change.
func (l *link) read(ctx context.Context, r *room) (announces bool) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	state, _, err := l.Terminals.State(ctx, l.IDs.Key(r.id))
	l.mu.Lock()
	defer l.mu.Unlock()
	next := reading{mode: r.view.mode}
	if err == nil {
		next.answers, next.sleeping = true, state.Sleeping
		if state.Volume != nil {
			next.speaker, next.level = true, *state.Volume
		}
		if slices.Contains(modes(), state.Mode) {
			next.mode = state.Mode
		}
	}
	if next != r.view.reading {
		r.view.reading = next
		nudge(l.wake)
	}
	return err == nil && state.Announces
}

// execute runs a command once. Whatever comes of it, only the next reading is published.
func (l *link) execute(ctx context.Context, r *room, c command) {
	key := l.IDs.Key(r.id)
	ctx, cancel := context.WithDeadline(ctx, c.expires)
	defer cancel()
	if ctx.Err() != nil {
		l.warn("dropped a command from MQTT", "room", key, "tool", c.call.Tool, "why", "it waited too long for the terminal")
		return
	}
	// The router limits calls by token, so each room has its own.
	c.call.Caller, c.call.Room = caller.Caller{User: "mqtt", Token: "mqtt:" + key, Rooms: []string{key}}, key
	result, err := l.Call(ctx, c.call)
	if err == nil {
		if fault := result.Fault(); fault != nil {
			err = fault
		}
	}
	if err != nil {
		l.warn("a command from MQTT failed", "room", key, "tool", c.call.Tool, "why", err)
	}
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
