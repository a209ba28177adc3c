// Package events remembers what has happened in each room, for callers who follow it with a cursor.
package events

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/roomid"
)

// kept is how many events a room remembers, and the most that one answer holds.
const kept = 256

// followedFor is how long after its last wait a client is still taken to be there.
const followedFor = time.Minute

// An Event is one thing that happened.
type Event struct {
	Type   string    `json:"type"`
	Room   string    `json:"room"`
	At     time.Time `json:"at"`
	Detail string    `json:"detail,omitempty"`
	number uint64
	offer  *offer // only for an utterance
}

// A Page is what happened after one cursor, up to another.
type Page struct {
	Events []Event `json:"events"`
	Cursor string  `json:"cursor"`
	Missed bool    `json:"missed"`
}

// A Log lives in memory, so a cursor from before a restart has missed events.
type Log struct {
	// IDs, if set before the first use, lets a wait and a cursor outlast the renaming of a room.
	IDs *roomid.Table

	run   string
	added wakeup.Signal
	mu    sync.Mutex
	last  uint64
	rooms map[string]*history // by id
}

type history struct {
	id       string
	events   []Event
	dropped  uint64 // the number of the latest event that is gone
	stream   position
	awaited  time.Time // when a caller last began or stopped waiting
	attended time.Time // the same, for one who takes utterances
}

// New returns an empty log.
func New() *Log { return &Log{run: strings.ToLower(rand.Text()[:6]), rooms: map[string]*history{}} }

// historyOf needs mu.
func (l *Log) historyOf(room string) *history {
	id := l.IDs.ID(room)
	if l.rooms[id] == nil {
		l.rooms[id] = &history{id: id}
	}
	return l.rooms[id]
}

func (l *Log) historiesOf(rooms []string) (histories []*history) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, room := range rooms {
		histories = append(histories, l.historyOf(room))
	}
	return histories
}

// add needs mu.
func (l *Log) add(event Event) {
	h := l.historyOf(event.Room)
	if len(h.events) == kept {
		h.dropped, h.events = max(h.dropped, h.events[0].number), h.events[1:]
	}
	l.last++
	event.At, event.number = time.Now().UTC().Truncate(time.Millisecond), l.last
	h.events = append(h.events, event)
	l.added.Raise()
}

// Wait returns the events in these rooms after the cursor, or with none, from now on.
// It waits for the first until ctx ends.
func (l *Log) Wait(ctx context.Context, rooms []string, cursor string) (Page, error) {
	return l.Take(ctx, rooms, cursor, "")
}

// Take is Wait with the utterances that no other token has taken. With no taker it has none.
func (l *Log) Take(ctx context.Context, rooms []string, cursor, taker string) (Page, error) {
	histories := l.historiesOf(rooms)
	l.noteWaiter(histories, taker)
	defer l.noteWaiter(histories, taker)
	for {
		added := l.added.Next()
		page, err := l.read(histories, cursor, taker)
		if err != nil || len(page.Events) > 0 || page.Missed {
			return page, err
		}
		select {
		case <-added:
			cursor = page.Cursor
		case <-ctx.Done():
			return page, nil
		}
	}
}

func (l *Log) noteWaiter(histories []*history, taker string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range histories {
		h.awaited = time.Now()
		if taker != "" {
			h.attended = time.Now()
		}
	}
}

// Followed reports whether a caller has waited for this room's events in the last minute.
func (l *Log) Followed(room string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.historyOf(room).awaited) < followedFor
}

func (l *Log) read(histories []*history, cursor, taker string) (Page, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	page, after, upTo := Page{Events: []Event{}}, l.last, l.last
	if cursor != "" {
		run, digits, _ := strings.Cut(cursor, "-")
		var err error
		after, err = strconv.ParseUint(digits, 10, 64)
		if err != nil || (run == l.run && after > l.last) {
			return page, errors.New("after takes the cursor from an earlier answer")
		}
		if run != l.run {
			after, page.Missed = 0, true
		}
	}
	for _, h := range histories {
		from, _ := slices.BinarySearchFunc(h.events, after+1, func(e Event, number uint64) int { return cmp.Compare(e.number, number) })
		for _, event := range h.events[from:] {
			event.Room = l.IDs.Key(h.id)
			page.Events = append(page.Events, event)
		}
		page.Missed = page.Missed || h.dropped > after
	}
	page.Events = slices.DeleteFunc(page.Events, func(e Event) bool { return e.hiddenFrom(taker) })
	slices.SortFunc(page.Events, func(a, b Event) int { return cmp.Compare(a.number, b.number) })
	if len(page.Events) > kept {
		page.Events, upTo = page.Events[:kept], page.Events[kept-1].number
	}
	for _, event := range page.Events {
		event.giveTo(taker)
	}
	page.Cursor = l.run + "-" + strconv.FormatUint(upTo, 10)
	return page, nil
}
