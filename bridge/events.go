package bridge

import (
	"encoding/json"
	"net/http"
	"time"

	"comstar/internal/rpc"
	"comstar/internal/terminal"
	"comstar/internal/wakeup"
)

const (
	// greetEvery keeps the clock right, and its offset from UTC.
	greetEvery = 5 * time.Minute
	maxEvents  = 64
)

// eventQueue drops its oldest event when full. The bridge's mu guards it.
type eventQueue struct {
	waiting []terminal.Event
	streams int
	added   wakeup.Signal
}

// add drops a call to listen that no hub is there to take, as it would come too late.
func (q *eventQueue) add(event terminal.Event) {
	talk := terminal.Event{Type: terminal.Button, Detail: terminal.TalkButton}
	if q.streams == 0 && (event.Type == terminal.WakeWord || event == talk) {
		return
	}
	q.waiting = append(q.waiting[max(0, len(q.waiting)+1-maxEvents):], event)
	q.added.Raise()
}

func (b *bridge) emit(kind, detail string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events.add(terminal.Event{Type: kind, Detail: detail})
}

func (b *bridge) takeEvents() (events []terminal.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	events, b.events.waiting = b.events.waiting, nil
	return events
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
		var events []terminal.Event
		if greet {
			_, offerChanged = b.providers.router.Providers()
			events, due = []terminal.Event{{Type: terminal.Greet}}, time.After(greetEvery)
		}
		for _, event := range append(events, b.takeEvents()...) {
			if line, _ := json.Marshal(event); rpc.Push(w, append(line, '\n')) != nil {
				return
			}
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
