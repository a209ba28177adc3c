package routine

import (
	"errors"
	"iter"
	"slices"
	"time"
)

const (
	// grace is how late a routine may still begin. It covers a restart of the hub's machine.
	grace = 5 * time.Minute
	// lookBack bounds the counting of misses, as after a clock that began in 1970 is set.
	lookBack = 366 * day
)

// Why a slot was missed.
const (
	whyAway     = "the hub was not running, or its clock jumped"
	whyDiskFull = "its firing could not be recorded, as on a full disk"
)

// fireDue fires or misses the slots that have come, and returns how long to wait before it is called again.
func (r *Runner) fireDue() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unread != nil {
		return lookEvery
	}
	now := r.now()
	wake := now.Add(lookEvery)
	for _, routine := range r.routines {
		if routine.On != "" {
			continue
		}
		r.missLate(routine, now)
		for s := range r.open(routine, now) {
			if s.due.After(now) {
				wake = slices.MinFunc([]time.Time{wake, s.due}, time.Time.Compare)
				break
			}
			r.fireSlot(routine, s)
		}
	}
	r.flush()
	return wake.Sub(r.now())
}

// open yields the slots that may yet fire. It needs mu.
func (r *Runner) open(routine *Routine, now time.Time) iter.Seq[slot] {
	h := r.record.Routines[routine.Name]
	from := now.Add(-grace)
	if h.Settled.After(from) && h.Settled.Before(now.Add(grace)) { // if it is later yet, the clock has been set back
		from = h.Settled
	}
	return func(yield func(slot) bool) {
		for s := range routine.schedule.after(from.Add(-time.Nanosecond), r.zone(routine.Room)) {
			if !slices.Contains(h.Spent, s.id) && !yield(s) {
				return
			}
		}
	}
}

// missLate records the slots whose grace has passed. It does not spend them, since the clock may be wrong.
func (r *Runner) missLate(routine *Routine, now time.Time) {
	h := r.record.Routines[routine.Name]
	from := slices.MaxFunc([]time.Time{h.Settled, now.Add(-lookBack)}, time.Time.Compare)
	count, latest := 0, time.Time{}
	for s := range routine.schedule.after(from, r.zone(routine.Room)) {
		if !s.due.Before(now.Add(-grace)) {
			break
		}
		h.Settled = s.due.UTC()
		if !slices.Contains(h.Spent, s.id) {
			count, latest = count+1, s.due
		}
	}
	if count > 0 && r.unsaved != nil {
		r.miss(routine, latest, count, whyDiskFull)
	} else if count > 0 {
		r.miss(routine, latest, count, whyAway)
	}
}

// fireSlot leaves the slot open if the disk is full, so that it is tried until its grace has passed.
func (r *Runner) fireSlot(routine *Routine, s slot) {
	spend := func(h *history) {
		h.spend(s.id)
		h.Settled = s.due.UTC()
	}
	_, _, err := r.fire(routine, cause{by: "time", id: s.id, retryUntil: s.due.Add(grace)}, spend)
	if errors.Is(err, errRunning) {
		spend(r.record.Routines[routine.Name])
		r.miss(routine, s.due, 1, err.Error())
	}
}
