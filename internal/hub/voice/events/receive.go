package events

import "comstar/internal/protocol/terminal"

// A position is how far a terminal's events have been received. It outlasts the link.
type position struct {
	run    string // empty until a terminal that numbers its events has greeted
	number uint64
}

// advance reports whether events before this one may have been lost, as those waiting in a bridge that restarted are.
func (p *position) advance(event terminal.Event) (gap bool) {
	switch {
	case event.Type == terminal.Greet:
		now := position{event.Run, event.Number}
		gap = p.run != "" && now != *p
		*p = now
	case event.Number != 0:
		gap = event.Number != p.number+1
		p.number = event.Number
	}
	return gap
}

// Receive takes all that a room's terminal sends. It records what callers can wait for, and notes any loss.
func (l *Log) Receive(room string, event terminal.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.historyOf(room)
	gap := h.stream.advance(event)
	if gap || event.Type == terminal.Missed {
		l.last++
		h.dropped = l.last
		l.added.Raise()
	}
	switch event.Type {
	case "", terminal.Greet, terminal.Missed:
	default:
		l.add(Event{Type: event.Type, Room: room, Detail: event.Detail})
	}
}
