package routine

import (
	"errors"
	"maps"
	"slices"
	"time"

	"comstar/internal/protocol/terminal"
)

const (
	maxEvents = 256 // waiting to be looked at; more are dropped
	// While a routine runs, so many events wait for it, for so long.
	maxWaiting = 8
	patience   = time.Minute
	// backlog is how long after it links a terminal may be sending what happened while it was away. Events carry no time.
	backlog = 2 * time.Second
	// aftermath is how long after an action its event may arrive.
	aftermath = 5 * time.Second
)

const whyBacklog = "its event happened while the terminal was not linked, or just as it linked"

// causable are the events that an action can bring about.
var causable = []string{terminal.Slept, terminal.Woke, terminal.TimerRang}

type event struct {
	room, kind, detail string
	received           time.Time
}

// subject is the detail, unless anyone could have spoken it, as they can a timer's name.
func (e event) subject() string {
	if slices.Contains(detailed, e.kind) {
		return e.detail
	}
	return ""
}

// Notice takes a room's event. It does not block, and takes no lock.
func (r *Runner) Notice(room string, e terminal.Event) {
	if !slices.Contains(triggers, e.Type) {
		return
	}
	select {
	case r.events <- event{room, e.Type, word(e.Detail), time.Now()}:
	default:
		r.options.Log.Warn("routines were not told of an event, since too many wait", "room", room, "type", e.Type)
	}
}

func (r *Runner) fireOn(e event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.kind == terminal.Online {
		r.linked[e.room] = e.received
	}
	if e.kind == terminal.TimerRang {
		r.resumeChain(e)
	}
	if r.unread != nil {
		return
	}
	now := r.now()
	stale := e.kind != terminal.Online && e.kind != terminal.Offline && e.received.Sub(r.linked[e.room]) < backlog
	for _, routine := range r.routines {
		switch {
		case !routine.matches(e) || r.record.Routines[routine.Name].cools(e.subject(), now, routine.Cooldown):
		case slices.Contains(causable, e.kind) && r.chain.has(routine.Name):
			r.options.Log.Warn("a routine did not fire on an event that it may have caused", "name", routine.Name, "type", e.kind)
		case stale:
			r.miss(routine, now, 1, whyBacklog)
		default:
			r.fireEvent(routine, e, now)
		}
	}
}

// fireEvent keeps an event for later if the routine is busy, so that of two who arrive together, both are greeted.
func (r *Runner) fireEvent(routine *Routine, e event, now time.Time) {
	_, _, err := r.fire(routine, newCause(e.kind, e.subject()), func(h *history) { h.cool(e.subject(), now) })
	h := r.record.Routines[routine.Name]
	switch {
	case err == nil:
	case !errors.Is(err, errRunning):
		r.miss(routine, now, 1, whyDiskFull)
	case slices.ContainsFunc(h.waiting, func(other event) bool { return other.subject() == e.subject() }):
	case len(h.waiting) < maxWaiting:
		h.waiting = append(h.waiting, e)
	default:
		r.miss(routine, now, 1, err.Error())
	}
}

// fireWaiting takes up the events that came while a routine ran. It needs mu.
func (r *Runner) fireWaiting(name string) {
	h, routine, now := r.record.Routines[name], find(r.routines, name), r.now()
	waiting := h.waiting
	h.waiting = nil
	for _, e := range waiting {
		switch {
		case routine == nil || r.alive == nil || r.alive.Err() != nil || !routine.matches(e):
		case time.Since(e.received) > patience:
			r.miss(routine, now, 1, errRunning.Error())
		default:
			r.fireEvent(routine, e, now)
		}
	}
}

func (r *Routine) matches(e event) bool {
	wanted := len(r.Only) == 0 || slices.Contains(r.Only, e.detail)
	return r.On == e.kind && r.Room == e.room && wanted && !slices.Contains(r.Except, e.detail)
}

// cools counts time either way, so that a clock set far back does not silence the routine until it catches up.
func (h *history) cools(detail string, now time.Time, cooldown time.Duration) bool {
	maps.DeleteFunc(h.Cooling, func(_ string, last time.Time) bool { return now.Sub(last).Abs() >= cooldown })
	_, cooling := h.Cooling[detail]
	return cooling || len(h.Cooling) >= keptDetails
}

func (h *history) cool(detail string, now time.Time) {
	if h.Cooling == nil {
		h.Cooling = map[string]time.Time{}
	}
	h.Cooling[detail] = now
}

// A chain is the routines that have fired since all were last at rest. One may set off another, but none comes round again.
type chain struct {
	names   []string
	running int
	ended   time.Time
}

func (c *chain) atRest() bool { return c.running == 0 && time.Since(c.ended) >= aftermath }

func (c *chain) has(name string) bool { return !c.atRest() && slices.Contains(c.names, name) }

func (c *chain) begin(name string) {
	if c.atRest() {
		c.names = nil
	}
	if !slices.Contains(c.names, name) {
		c.names = append(c.names, name)
	}
	c.running++
}

func (c *chain) end() {
	c.running--
	c.ended = time.Now()
}
