//go:build year

package year

import (
	"slices"
	"sync"
	"time"
)

// grace is how late a routine may begin.
const grace = 5 * time.Minute

// timesOfDay repeats routinesSection.
var timesOfDay = map[string]string{"night": "02:30", "breakfast": "07:00", "dinner": "18:00"}

// routines is the model of the timed ones: each acts at most once for a date on the hub's clock.
type routines struct {
	mu   sync.Mutex
	acts map[slot]int
}

type slot struct {
	name string
	due  int64 // Unix time
}

func (h *house) routineActed(name string) {
	reading := h.clock.now()
	due := clocksReach(reading, timesOfDay[name])
	h.routines.mu.Lock()
	defer h.routines.mu.Unlock()
	if h.routines.acts == nil {
		h.routines.acts = make(map[slot]int, 2**days*len(timesOfDay)) // or its growth would pass for a leak
	}
	h.routines.acts[slot{name, due.Unix()}]++
	if h.routines.acts[slot{name, due.Unix()}] > 1 {
		h.miss(now(), "the routine %s was done again for %s", name, stamp(due))
	}
	clockSet := slices.ContainsFunc(h.plan, func(t trouble) bool { // while the call was on its way
		return t.kind == wrongClock && min(now().Sub(t.from).Abs(), now().Sub(t.to).Abs()) < recovery()
	})
	if late := reading.Sub(due); !clockSet && (late < 0 || late > grace+recovery()) {
		h.miss(now(), "the routine %s was done %s after its time", name, late)
	}
}

func (h *house) judgeRoutines() {
	h.routines.mu.Lock()
	defer h.routines.mu.Unlock()
	for number := range *days {
		for name, reading := range timesOfDay {
			due := clocksReach(midnight(number), reading)
			switch {
			case h.routines.acts[slot{name, due.Unix()}] > 0:
				h.count("timed routines done once")
			case h.owed(name, due):
				h.miss(due, "the routine %s was never done", name)
			default:
				h.count("timed routines that a trouble kept from their time")
			}
		}
	}
}

// owed reports whether a routine had its chance.
func (h *house) owed(name string, due time.Time) bool {
	spentEarly := slices.ContainsFunc(h.plan, func(t trouble) bool {
		return t.kind == wrongClock && t.overlaps(due.Add(-t.wrongBy), due.Add(grace-t.wrongBy)) && !h.plan.calm(t.from, t.to, h.hub, h.kitchen)
	})
	last := due.Add(grace - time.Minute)
	switch {
	case spentEarly:
		return false
	case name == "dinner": // a call that is lost on the link is not tried again
		return h.plan.calm(due, due.Add(feedTime), h.hub, h.kitchen) && !h.plan.has(h.hub, due, due.Add(time.Second), wrongClock)
	}
	for at := due; at.Before(last); at = at.Add(10 * time.Second) {
		if !h.plan.has(h.hub, at, at.Add(40*time.Second), restarted, powerCut, fullDisk, wrongClock) {
			return true
		}
	}
	return false
}
