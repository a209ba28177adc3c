package routine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"comstar/internal/protocol/health"
	"comstar/internal/service/operation"
)

// A Status is what the operator sees of a routine.
type Status struct {
	Name    string    `json:"name"`
	Trigger string    `json:"trigger"`
	Action  string    `json:"action"`
	Room    string    `json:"room,omitempty"`
	User    string    `json:"user"`
	Next    time.Time `json:"next,omitzero"` // in the room's zone, as are the firings
	Firings []Firing  `json:"firings"`       // newest first
	// Obstacle is why it would not work now, and Fix what to do about that.
	Obstacle string `json:"obstacle,omitempty"`
	Fix      string `json:"fix,omitempty"`
}

// A Firing is one time that a routine ran, or some times in a row that it did not.
type Firing struct {
	At      time.Time `json:"at"`
	Outcome Outcome   `json:"outcome"`
	Count   int       `json:"count,omitempty"` // of misses
	Why     string    `json:"why,omitempty"`
}

func (f *firing) public() Firing { return Firing{f.At, f.Outcome, f.Count, cmp.Or(f.problem, f.Why)} }

func (f Firing) String() string {
	text := string(f.Outcome)
	if f.Count > 1 {
		text += fmt.Sprintf(" %d times", f.Count)
	}
	if f.Why != "" {
		text += ": " + f.Why
	}
	return text
}

// List gives the routines in the order of the file.
func (r *Runner) List() []Status {
	routines, list := r.snapshot()
	for i, routine := range routines {
		if list[i].Obstacle == "" {
			list[i].Obstacle, list[i].Fix = r.obstacle(routine)
		}
	}
	return list
}

func (r *Runner) snapshot() ([]*Routine, []Status) {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := []Status{}
	for _, routine := range r.routines {
		s := Status{
			Name: routine.Name, Trigger: routine.trigger(), Action: routine.action(), Room: routine.Room, User: routine.User,
			Firings: []Firing{},
		}
		if r.unread != nil {
			found := health.Blame("", r.unread, "let the hub read that file")
			s.Obstacle, s.Fix = found.Detail, found.Fix+", then run `comstar reload`"
		} else {
			r.addHistory(&s, routine)
		}
		if r.unsaved != nil {
			s.Obstacle, s.Fix = "a firing could not be recorded: "+r.unsaved.Error(), "free some space on that disk"
		}
		list = append(list, s)
	}
	return r.routines, list
}

func (r *Runner) addHistory(s *Status, routine *Routine) {
	for _, f := range slices.Backward(r.record.Routines[routine.Name].Firings) {
		shown := f.public()
		shown.At = shown.At.In(r.zone(routine.Room))
		s.Firings = append(s.Firings, shown)
	}
	if routine.On == "" {
		for next := range r.open(routine, r.now()) {
			s.Next = next.due
			break
		}
	}
}

// obstacle finds what `comstar check` cannot, since only a running hub knows its rooms and tools.
func (r *Runner) obstacle(routine *Routine) (obstacle, fix string) {
	if routine.inRoom() && !r.options.Paired(routine.Room) {
		return "no terminal is paired with " + routine.Room, "`comstar terminals` lists the rooms"
	}
	if routine.Tool == "" {
		return "", ""
	}
	listing, found := r.options.Router.Find(routine.Tool)
	if !found {
		return fmt.Sprintf("there is no tool %.80q", routine.Tool), "`comstar tools` lists them"
	}
	if !r.options.Router.Lists(routine.caller(), listing.Name) {
		return "it may not use " + routine.Tool, widenAccess
	}
	input := listing.Input()
	given := slices.AppendSeq(slices.Collect(maps.Keys(routine.filled(cause{}, listing.Takes("room")))), maps.Keys(routine.nested))
	for _, name := range input.Required {
		if !slices.Contains(given, name) && name != operation.KeyArgument {
			return routine.Tool + " needs " + name, "give it under the routine's arguments"
		}
	}
	return "", ""
}

// Checks report each routine that cannot work, or whose last firing did not.
func (r *Runner) Checks() []health.Check {
	return []health.Check{{Part: "routines", Run: func(context.Context) []health.Finding { return r.Known() }}}
}

// Known has a finding for each routine.
func (r *Runner) Known() (found []health.Finding) {
	for _, s := range r.List() {
		found = append(found, s.finding())
	}
	return found
}

func (s Status) finding() health.Finding {
	part := "routine " + s.Name
	if s.Obstacle != "" {
		return health.Fail(part, s.Obstacle, s.Fix)
	}
	if len(s.Firings) == 0 {
		return health.Good(part, "%s; it has not fired yet", s.Trigger)
	}
	last := s.Firings[0]
	detail := fmt.Sprintf("%s; on %s, %s", s.Trigger, last.At.Format("2 Jan at 15:04 MST"), last)
	if last.Outcome == Missed || last.Outcome.Failed() {
		return health.Warn(part, detail, "to fire it now, run `comstar routines run "+s.Name+"`")
	}
	return health.Good(part, "%s", detail)
}
