package access

import "time"

const (
	// A clock that is further than this from what a token's term implies is broken, as one that reads 1970 or 2099.
	brokenClock = 10 * 365 * day
	// clockSlack is how far a clock may be behind at startup, and still be believed.
	clockSlack = time.Hour
)

// A moment is a reading of two clocks: the one that can be set, and the time for which the hub has been running.
type moment struct {
	wall    time.Time
	running time.Duration
}

// A term is the life of a token that expires. It is over once either clock says so, so setting one back gains nothing.
type term struct {
	date     time.Time     // its end by the wall clock; zero if it has none
	deadline time.Duration // its end by running time, which only ever comes nearer; zero once it is over
	// unsure is set from startup until the wall clock is believable, since nothing else says how long the hub was off.
	unsure bool
}

func (t term) endless() bool { return t.date.IsZero() }

func (t term) left(now moment) time.Duration { return t.deadline - now.running }

// surelyOpen is false whenever advance could change the answer.
func (t term) surelyOpen(now moment) bool {
	return t.endless() || (!t.unsure && t.left(now) > 0 && now.wall.Before(t.date))
}

// advance takes in what the wall clock says.
func (t term) advance(now moment) term {
	implied := now.wall.Add(t.left(now))
	ahead := implied.Sub(t.date)
	broken := ahead.Abs() > brokenClock
	lastSeen := t.date.Add(-t.deadline) // by the run before this one
	switch {
	case t.unsure && (broken || lastSeen.Sub(now.wall) > clockSlack):
		return t
	case broken:
		t.date = implied.UTC() // no time passed unseen, so only the date is restated
	case ahead > 0:
		t.deadline -= ahead // the hub was off, or asleep
	}
	t.unsure = false
	return t
}

// end is when the term will be over, by the wall clock as it now stands.
func (t term) end(now moment) time.Time {
	implied := now.wall.Add(t.left(now))
	if !t.endless() && !t.unsure && t.deadline > 0 && t.date.Sub(implied) > time.Minute {
		return implied.UTC()
	}
	return t.date
}
