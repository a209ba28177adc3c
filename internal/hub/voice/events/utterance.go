package events

import (
	"context"
	"slices"
	"time"

	"comstar/internal/protocol/terminal"
)

const (
	// takeWithin is how long an utterance waits for a client that is between two calls.
	takeWithin = 3 * time.Second
	// wordsKept lets the client that took an utterance read it again, should an answer be lost.
	wordsKept = time.Minute
)

// An offer is an utterance that one client may take. The log's lock guards it.
type offer struct {
	taker string        // a token's id
	taken chan struct{} // closed once taker is set
}

// Attended reports whether a client has waited for this room's utterances in the last minute.
func (l *Log) Attended(room string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.historyOf(room).attended) < followedFor
}

// Offer makes an event of what was said after a wake word, and reports whether a client took it, and so will answer.
// If none did, none ever will.
func (l *Log) Offer(ctx context.Context, room, text string) bool {
	if !l.Attended(room) {
		return false
	}
	o := &offer{taken: make(chan struct{})}
	l.mu.Lock()
	h := l.historyOf(room)
	l.add(Event{Type: terminal.Utterance, Room: room, Detail: text, offer: o})
	l.mu.Unlock()
	select {
	case <-o.taken:
	case <-ctx.Done():
	case <-time.After(takeWithin):
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if o.taker == "" {
		h.forget(o)
		return false
	}
	time.AfterFunc(wordsKept, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		h.forget(o)
	})
	return true
}

// forget needs the log's mu.
func (h *history) forget(o *offer) {
	h.events = slices.DeleteFunc(h.events, func(e Event) bool { return e.offer == o })
}

// hiddenFrom takes an empty taker for a caller who wants no utterances.
func (e Event) hiddenFrom(taker string) bool {
	return e.offer != nil && (taker == "" || e.offer.taker != "" && e.offer.taker != taker)
}

func (e Event) giveTo(taker string) {
	if e.offer != nil && e.offer.taker == "" {
		e.offer.taker = taker
		close(e.offer.taken)
	}
}
