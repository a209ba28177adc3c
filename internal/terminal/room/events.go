package bridge

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
)

const (
	// greetEvery keeps the clock right, and its offset from UTC.
	greetEvery = 5 * time.Minute
	maxEvents  = 64
)

// eventQueue drops its oldest event when full. The bridge's mu guards it.
type eventQueue struct {
	waiting []terminal.Event
	missed  bool // one was dropped, and the hub has yet to be told
	streams int
	added   wakeup.Signal

	run  string
	sent uint64 // the Number of the last event written
}

// add drops a call to listen that no hub is there to take, as it would come too late.
func (q *eventQueue) add(event terminal.Event) {
	talk := terminal.Event{Type: terminal.Button, Detail: terminal.TalkButton}
	if q.streams == 0 && (event.Type == terminal.WakeWord || event == talk) {
		q.missed = true
		return
	}
	if len(q.waiting) == maxEvents {
		q.waiting = q.waiting[1:]
		q.missed = true
	}
	q.waiting = append(q.waiting, event)
	q.added.Raise()
}

func (b *bridge) emit(kind, detail string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events.add(terminal.Event{Type: kind, Detail: detail})
}

func (b *bridge) takeEvents() []terminal.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events.waiting
	b.events.waiting = nil
	return events
}

// nextBatch is what to write now: a greeting if one is due, word of any loss, and then the events, numbered.
func (b *bridge) nextBatch(greet bool) (batch []terminal.Event) {
	events := b.takeEvents()
	b.mu.Lock()
	defer b.mu.Unlock()
	q := &b.events
	if greet {
		batch = append(batch, terminal.Event{Type: terminal.Greet, Run: q.run, Number: q.sent})
	}
	if q.missed {
		q.missed = false
		events = slices.Insert(events, 0, terminal.Event{Type: terminal.Missed})
	}
	for _, event := range events {
		q.sent++
		event.Number = q.sent
		batch = append(batch, event)
	}
	return batch
}

// writeBatch reports whether the stream took it all.
func (b *bridge) writeBatch(w http.ResponseWriter, batch []terminal.Event) bool {
	for _, event := range batch {
		line, _ := json.Marshal(event)
		if rpc.Push(w, append(line, '\n')) == nil {
			continue
		}
		if batch[len(batch)-1].Type != terminal.Greet {
			b.locked(func() { b.events.missed = true })
			b.events.added.Raise() // a newer stream may be open already
		}
		return false
	}
	return true
}

func (b *bridge) countStreams(change int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	waiting := b.events.waiting
	b.events.waiting, b.events.streams = nil, b.events.streams+change
	for _, event := range waiting {
		b.events.add(event)
	}
}

// serveEvents streams events to the hub.
func (b *bridge) serveEvents(w http.ResponseWriter, r *http.Request) {
	b.countStreams(1)
	defer b.countStreams(-1)
	var offerChanged <-chan struct{}
	var due <-chan time.Time
	for greet := true; ; {
		added := b.events.added.Next()
		if greet {
			_, offerChanged = b.providers.router.Providers()
			due = time.After(greetEvery)
		}
		if !b.writeBatch(w, b.nextBatch(greet)) {
			return
		}
		select {
		case <-added:
			greet = false
		case <-offerChanged:
			greet = true
		case <-due:
			greet = true
		case <-r.Context().Done():
			return
		}
	}
}
