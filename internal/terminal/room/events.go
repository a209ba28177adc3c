package room

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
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

// Events queues what the hub is to be told, and drops the oldest event when full.
type Events struct {
	mu      sync.Mutex
	waiting []terminal.Event
	missed  bool // one was dropped, and the hub has yet to be told
	greet   bool // the hub is to be asked for a Hello
	changed bool // the hub has yet to be told that the state has
	streams int
	added   wakeup.Signal

	run  string // random, and new at each start
	sent uint64 // the Number of the last event written
}

// Add queues an event. With no hub connected it drops a wake word, "stop" or talk button, which would come too late.
func (q *Events) Add(event terminal.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.add(event)
}

// Greet makes the hub say Hello, and so learn what the Welcome now holds.
func (q *Events) Greet() {
	defer q.added.Raise()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.greet = true
}

// NoteChange has the hub ask for the terminal's state again. It takes no place in the queue.
func (q *Events) NoteChange() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.changed = true
	q.added.Raise()
}

func (q *Events) add(event terminal.Event) {
	talk := terminal.Event{Type: terminal.Button, Detail: terminal.TalkButton}
	if q.streams == 0 && (event.Type == terminal.WakeWord || event.Type == terminal.StopWord || event == talk) {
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

// nextBatch is what to write now: a greeting if one is due, word of any loss, and then the events, numbered.
func (q *Events) nextBatch(greet bool) (batch []terminal.Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.waiting
	q.waiting, q.run = nil, cmp.Or(q.run, rand.Text())
	if greet || q.greet {
		q.greet = false
		batch = append(batch, terminal.Event{Type: terminal.Greet, Run: q.run, Number: q.sent})
	}
	if q.changed {
		q.changed = false
		batch = append(batch, terminal.Event{Type: terminal.Changed})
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
func (q *Events) writeBatch(w http.ResponseWriter, batch []terminal.Event) bool {
	for _, event := range batch {
		line, _ := json.Marshal(event)
		if rpc.Push(w, append(line, '\n')) == nil {
			continue
		}
		if last := batch[len(batch)-1].Type; last != terminal.Greet && last != terminal.Changed {
			q.mu.Lock()
			q.missed = true
			q.mu.Unlock()
			q.added.Raise() // a newer stream may be open already
		}
		return false
	}
	return true
}

func (q *Events) countStreams(change int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.waiting
	q.waiting, q.streams = nil, q.streams+change
	for _, event := range waiting {
		q.add(event)
	}
}

// Serve streams events to the hub. It asks for a new Hello whenever the channel from capabilitiesChanged closes.
func (q *Events) Serve(w http.ResponseWriter, r *http.Request, capabilitiesChanged func() <-chan struct{}) {
	q.countStreams(1)
	defer q.countStreams(-1)
	var changed <-chan struct{}
	var due <-chan time.Time
	for greet := true; ; {
		added := q.added.Next()
		if greet {
			changed = capabilitiesChanged()
			due = time.After(greetEvery)
		}
		if !q.writeBatch(w, q.nextBatch(greet)) {
			return
		}
		select {
		case <-added:
			greet = false
		case <-changed:
			greet = true
		case <-due:
			greet = true
		case <-r.Context().Done():
			return
		}
	}
}
