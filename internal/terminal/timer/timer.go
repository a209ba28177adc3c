package timer

import (
	"time"

	"comstar/internal/protocol/terminal"
)

const (
	// ringFor is how long a timer rings if nobody stops it.
	ringFor = 5 * time.Minute
	// tooLate is the lateness past which ringing would only startle.
	tooLate     = 15 * time.Minute
	keepStopped = 30 * time.Second
	keepMissed  = 12 * time.Hour
	// slack is the disagreement between clocks that is let pass. The hub's time is rounded to seconds.
	slack = 2 * time.Second
)

// The notes on a timer that did not simply ring on time. The store holds them as they are.
const (
	noteUncertain  = "May ring late, after a power cut"
	noteOff        = "Came due while the terminal was off"
	noteClock      = "The clock jumped past it"
	noteUnanswered = "Nobody stopped it"
)

// A moment is one reading of both clocks.
type moment struct {
	mono time.Time
	wall time.Time // in the room's zone, with no monotonic reading; zero while the time is unknown
}

// A timer rings at its deadline. A duration's Due follows the deadline, and an alarm's deadline follows its Due.
type timer struct {
	ID      int       `json:"id"`
	Name    string    `json:"name,omitempty"`
	Seconds int       `json:"seconds,omitempty"` // 0 for an alarm
	Due     time.Time `json:"due,omitzero"`      // zero until the time is known
	State   string    `json:"state"`
	Note    string    `json:"note,omitempty"`
	// Uncertain means that the power was off for an unknown time, so that the deadline may be late. It is never early.
	Uncertain bool `json:"uncertain,omitempty"`

	deadline time.Time // monotonic
	entered  time.Time // its State; monotonic
	lateNote string    // the reason, should it turn out to be overdue
}

func (t *timer) enter(state string, now moment) { t.State, t.entered = state, now.mono }

// advance brings the timer up to now.
func (t *timer) advance(now moment) {
	if t.State == terminal.StateRunning || t.State == terminal.StateRinging && t.Uncertain {
		t.align(now)
		t.comeDue(now)
	}
	if t.State == terminal.StateRinging && !now.mono.Before(t.next()) {
		t.Note = noteUnanswered
		t.enter(terminal.StateMissed, now)
	}
}

// align makes the deadline and Due agree, if the time is known.
func (t *timer) align(now moment) {
	if now.wall.IsZero() {
		return
	}
	expected := now.wall.Add(t.deadline.Sub(now.mono))
	switch {
	case t.Due.IsZero() && t.Uncertain: // nothing can tell how long the power was off
	case t.clockBehind(t.Due.Sub(expected)):
	case t.Uncertain:
		t.deadline, t.Uncertain, t.Note = now.mono.Add(t.Due.Sub(now.wall)), false, ""
	case expected.Sub(t.Due).Abs() <= slack:
	case t.Seconds == 0:
		t.deadline = now.mono.Add(t.Due.Sub(now.wall))
	default:
		t.Due = expected
	}
}

// clockBehind reports whether a clock that would put the deadline off by this much is wrong, as is a hub's that starts in 1970.
// A power cut only ever leaves a deadline late, and no alarm is further ahead than furthest.
func (t *timer) clockBehind(by time.Duration) bool {
	if t.Seconds == 0 {
		return by > furthest
	}
	return t.Uncertain && by > slack
}

func (t *timer) comeDue(now moment) {
	late := now.mono.Sub(t.deadline)
	if late < 0 {
		if !t.Uncertain {
			t.lateNote = ""
		}
		if !t.Uncertain && t.Seconds == 0 {
			t.lateNote = noteClock
		}
		return
	}
	if late > slack {
		t.Note = t.lateNote
	}
	switch {
	case late > tooLate:
		t.enter(terminal.StateMissed, now)
	case t.State == terminal.StateRunning:
		t.enter(terminal.StateRinging, now)
	}
}

// next is when the present state ends.
func (t *timer) next() time.Time {
	switch t.State {
	case terminal.StateRinging:
		return t.entered.Add(ringFor)
	case terminal.StateStopped:
		return t.entered.Add(keepStopped)
	case terminal.StateMissed:
		return t.entered.Add(keepMissed)
	}
	return t.deadline
}

func (t *timer) describe(now moment) terminal.Timer {
	described := terminal.Timer{ID: t.ID, Name: t.Name, State: t.State, Seconds: t.Seconds, Note: t.Note}
	if t.State == terminal.StateRunning {
		described.Left = int((t.deadline.Sub(now.mono) + time.Second - 1) / time.Second)
	}
	if !t.Due.IsZero() {
		described.Due = t.dueIn(now).Format(time.RFC3339)
	}
	return described
}

// dueIn gives Due in the room's zone. With the hub away a terminal may know only UTC, and the stored offset is then better.
func (t *timer) dueIn(now moment) time.Time {
	if name, _ := now.wall.Zone(); name == "UTC" {
		return t.Due
	}
	return t.Due.In(now.wall.Location())
}
