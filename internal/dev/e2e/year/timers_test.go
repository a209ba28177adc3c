//go:build year

package year

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"comstar/internal/protocol/terminal"
)

const (
	ringFor = 5 * time.Minute
	// onTime allows for the rounding of the hub's time to seconds, and of uptime.
	onTime = 3 * time.Second
)

// timers is the model of timers and alarms. It drops each once it has been judged.
type timers struct {
	mu       sync.Mutex
	heard    map[bell]*heard
	doubtful int // sets whose answer never came
}

type bell struct {
	room *computer
	id   int
}

type heard struct {
	rings        []time.Time
	loggedMissed bool
	treats       int // times that it has set the routine off
}

// A promise is a timer or alarm that was answered with success. It is due between two times, if the call had to be repeated.
type promise struct {
	bell
	name             string
	alarm            bool
	set              time.Time
	earliest, latest time.Time
}

func (t *timers) note(b bell, change func(*heard)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.heard == nil {
		t.heard = map[bell]*heard{}
	}
	if t.heard[b] == nil {
		t.heard[b] = &heard{}
	}
	change(t.heard[b])
}

// treated finds the ringing that has set the kitchen's routine off.
func (h *house) treated() {
	h.timers.mu.Lock()
	defer h.timers.mu.Unlock()
	var latest *heard
	since := now().Add(-recovery())
	for b, got := range h.timers.heard {
		if b.room == h.kitchen && got.treats < len(got.rings) && got.rings[len(got.rings)-1].After(since) {
			latest, since = got, got.rings[len(got.rings)-1]
		}
	}
	if latest == nil {
		h.miss(now(), "the routine on timer_rang was done with no ringing to account for it")
		return
	}
	latest.treats++
}

func (t *timers) take(b bell) (got heard) {
	t.note(b, func(h *heard) {
		got = *h
		delete(t.heard, b)
	})
	return got
}

// rang has someone end the ringing, if the hub can pass that on.
func (h *house) rang(b bell) {
	h.timers.note(b, func(h *heard) { h.rings = append(h.rings, now()) })
	go func() {
		time.Sleep(4 * time.Second)
		_ = h.callAs(h.token, patience, "timer_cancel", args{"room": b.room.name, "id": b.id}, nil)
	}()
}

// cook sets three timers a day, of which one runs into the day's first trouble.
func (h *house) cook() {
	d := diceFor("cook")
	for number := range *days {
		today := midnight(number)
		times := []time.Time{today.Add(d.between(8*time.Hour, 14*time.Hour)), today.Add(d.between(17*time.Hour, 18*time.Hour))}
		if i := slices.IndexFunc(h.plan, func(t trouble) bool { return t.from.After(today) }); i >= 0 {
			times = append(times, h.plan[i].from.Add(-d.between(0, 5*time.Minute)))
		}
		slices.SortFunc(times, time.Time.Compare)
		for i, at := range times {
			if at.Before(midnight(number + 1)) {
				sleepUntil(at)
				seconds := 60 + d.IntN(3600)
				h.people.Go(func() { h.setTimer(h.kitchen, args{"name": fmt.Sprintf("dish%dx%d", number, i), "seconds": seconds}) })
			}
		}
	}
}

// goToBed sets the volume and an alarm. Sunday's is in the hour that summer time skips or repeats.
func (h *house) goToBed() {
	d := diceFor("bed")
	for number := range *days {
		sleepUntil(clocksReach(midnight(number), "22:00").Add(d.between(0, time.Hour)))
		h.setVolume(h.bedroom, 10+d.IntN(80))
		reading := "06:45"
		if now().Weekday() == time.Saturday {
			reading = "02:30"
		}
		h.people.Go(func() { h.setTimer(h.bedroom, args{"name": fmt.Sprint("morning", number), "at": reading}) })
	}
}

func (h *house) setTimer(room *computer, arguments args) {
	p := promise{name: arguments["name"].(string), alarm: arguments["at"] != nil, set: now()}
	arguments["room"], arguments["idempotency_key"] = room.name, p.name
	var answer terminal.Timer
	doubts := false
	attempt := func() error { return h.attempt(p.set, room, "timer_set", arguments, &answer) }
	for err := attempt(); err != nil; err = attempt() {
		doubts = doubts || leavesDoubt(err)
		if now().Sub(p.set) > 5*time.Minute {
			h.giveUpTimer(doubts)
			return
		}
		time.Sleep(20 * time.Second)
	}
	p.bell = bell{room, answer.ID}
	if p.alarm {
		p.earliest = clocksReach(p.set.Add(12*time.Hour), arguments["at"].(string))
		p.latest = p.earliest
	} else {
		length := time.Duration(arguments["seconds"].(int)) * time.Second
		p.earliest, p.latest = p.set.Add(length), now().Add(length)
	}
	sleepUntil(p.latest.Add(2 * longest))
	for waiting := true; waiting; time.Sleep(longest) { // a clock that is wrong by two days may put it off by as much
		h.timers.note(p.bell, func(got *heard) { waiting = got.rings == nil && !got.loggedMissed && now().Before(p.latest.Add(4*day)) })
	}
	h.judgeTimer(p)
}

func (h *house) giveUpTimer(doubts bool) {
	h.count("timers and alarms that could not be set amid a trouble")
	h.timers.mu.Lock()
	defer h.timers.mu.Unlock()
	if doubts {
		h.timers.doubtful++
	}
}

func (h *house) judgeTimer(p promise) {
	got := h.timers.take(p.bell)
	what := fmt.Sprintf("%s (id %d in the %s, set at %s)", p.name, p.id, p.room.name, stamp(p.set))
	// A terminal keeps a wrong time until it next hears from the hub. A timer needs the time only after a power cut.
	followsClock := p.alarm || h.plan.has(p.room, p.set, p.latest, powerCut)
	misled := followsClock && h.plan.has(h.hub, p.set.Add(-longest), p.latest.Add(longest), wrongClock)
	undisturbed := !h.plan.has(p.room, p.set.Add(-time.Minute), p.latest.Add(onTime), stops...)
	punctual := !misled && (undisturbed || h.plan.calm(p.earliest, p.latest.Add(onTime), h.hub, p.room))
	if len(got.rings) == 0 {
		if punctual || !got.loggedMissed {
			h.miss(p.latest, "%s never rang; logged as missed: %t", what, got.loggedMissed)
		}
		h.count("timers and alarms logged as missed, after a power cut or a wrong clock")
		return
	}
	first := got.rings[0]
	late := first.After(p.latest.Add(onTime))
	switch {
	case len(got.rings) > 1 && !h.plan.has(p.room, first, first.Add(ringFor), stops...):
		h.miss(first, "%s rang %d times", what, len(got.rings))
	case !misled && first.Before(p.earliest.Add(-onTime)), punctual && late:
		h.miss(first, "%s rang, and was due at %s", what, stamp(p.earliest))
	case got.treats == 0 && p.room == h.kitchen && h.plan.calm(first, first.Add(feedTime), h.hub, p.room):
		h.miss(first, "the ringing of %s did not set the routine off", what)
	case late || first.Before(p.earliest.Add(-onTime)):
		h.count("timers and alarms that rang off their time, after a stop or a wrong clock")
	default:
		h.count("timers and alarms that rang on time")
	}
}

// judgeTimers looks at the bells that no promise accounts for.
func (h *house) judgeTimers() {
	h.timers.mu.Lock()
	defer h.timers.mu.Unlock()
	if len(h.timers.heard) > h.timers.doubtful {
		h.miss(now(), "%d timers rang that nobody was told of, and only %d answers were lost", len(h.timers.heard), h.timers.doubtful)
	}
}
