//go:build year

package year

import (
	"fmt"
	"slices"
	"time"

	"comstar/internal/platform/machine"
)

type kind string

const (
	restarted  kind = "restart"
	powerCut   kind = "power cut"
	updated    kind = "update"
	outage     kind = "outage"
	newAddress kind = "new address"
	fullDisk   kind = "full disk"
	wrongClock kind = "wrong clock"
)

var stops = []kind{restarted, powerCut, updated}

// longest bounds a trouble.
const longest = 3 * time.Hour

// recovery is how long a trouble may still be felt: a link's limit of silence, and a redial.
func recovery() time.Duration { return machine.LinkStretch*5*time.Second + 30*time.Second }

type trouble struct {
	kind     kind
	at       *computer
	from, to time.Time
	wrongBy  time.Duration
}

func (t trouble) String() string {
	text := fmt.Sprintf("%s: %s of the %s, for %s", stamp(t.from), t.kind, t.at.name, t.to.Sub(t.from).Round(time.Second))
	if t.kind == wrongClock {
		text += fmt.Sprint(", by ", t.wrongBy.Round(time.Minute))
	}
	return text
}

func (t trouble) overlaps(from, to time.Time) bool { return !t.from.After(to) && !t.to.Before(from) }

// A plan is the year's troubles, in order. The model knows it, and so knows what may be excused.
type plan []trouble

// has reports whether a computer has a trouble of one of these kinds between two times.
func (p plan) has(at *computer, from, to time.Time, kinds ...kind) bool {
	return slices.ContainsFunc(p, func(t trouble) bool { return t.at == at && t.overlaps(from, to) && slices.Contains(kinds, t.kind) })
}

// calm reports whether these computers have recovered from all but a wrong clock, and stay so, between two times.
func (p plan) calm(from, to time.Time, computers ...*computer) bool {
	return !slices.ContainsFunc(computers, func(c *computer) bool {
		return p.has(c, from.Add(-recovery()), to, restarted, powerCut, updated, outage, newAddress, fullDisk)
	})
}

// add leaves out a trouble that would collide with another. Nothing stops in the last third, since a restart would hide a leak.
func (p *plan) add(t trouble) {
	rivals := []kind{t.kind}
	if slices.Contains(stops, t.kind) {
		rivals = stops
	}
	late := slices.Contains(stops, t.kind) && t.to.After(midnight(*days-*days/3))
	if !late && !p.has(t.at, t.from.Add(-time.Minute), t.to.Add(time.Minute), rivals...) {
		*p = append(*p, t)
	}
}

// makePlan gives most days some trouble, often on top of another, and often just as a routine or the alarm is due.
// The hall is the idle terminal: it never stops, and its card never fills.
func (h *house) makePlan() (p plan) {
	d := diceFor("troubles")
	for number := range *days {
		for range d.IntN(*spells + 1) {
			at := midnight(number).Add(d.between(time.Hour, 20*time.Hour))
			if d.oneIn(2) {
				at = clocksReach(at, pick(d, "02:30", "06:45", "07:00", "18:00")).Add(-pick(d, d.between(0, 20*time.Minute), -time.Second))
			}
			for more := true; more; more = d.oneIn(2) {
				at = at.Add(d.between(0, time.Second))
				length := d.between(5*time.Second, pick(d, time.Minute, 10*time.Minute, longest))
				h.planOne(&p, d, at, length)
				at = at.Add(d.between(0, length))
			}
		}
	}
	slices.SortFunc(p, func(a, b trouble) int { return a.from.Compare(b.from) })
	return p
}

func (h *house) planOne(p *plan, d dice, at time.Time, length time.Duration) {
	t := trouble{kind: pick(d, restarted, powerCut, powerCut, updated, outage, newAddress, fullDisk, wrongClock), from: at, to: at.Add(length)}
	t.at = pick(d, h.hub, h.kitchen, h.bedroom)
	switch t.kind {
	case restarted:
		t.to = at.Add(d.between(5*time.Second, 4*time.Minute))
	case updated:
		t.at, t.to = pick(d, h.kitchen, h.bedroom), at.Add(10*time.Second)
	case outage:
		t.at = pick(d, h.computers()...)
	case newAddress:
		t.at, t.to = pick(d, h.computers()...), at
	case fullDisk:
		if d.oneIn(2) {
			middle := at.Add(length / 2)
			p.add(trouble{kind: powerCut, at: t.at, from: middle, to: middle.Add(d.between(5*time.Second, time.Minute))})
		}
	case wrongClock:
		t.at = h.hub
		t.wrongBy = pick(d, -1, time.Duration(1)) * pick(d, d.between(time.Minute, time.Hour), d.between(time.Hour, 2*day), 400*day)
	case powerCut:
		if d.oneIn(3) {
			h.planBlackout(p, d, t)
			return
		}
	}
	p.add(t)
}

// planBlackout cuts the power of all but the hall. The hub may come back with a flat battery, and believe that it is 1970.
func (h *house) planBlackout(p *plan, d dice, cut trouble) {
	for _, c := range []*computer{h.hub, h.kitchen, h.bedroom} {
		p.add(trouble{kind: powerCut, at: c, from: cut.from.Add(d.between(0, time.Millisecond)), to: cut.to.Add(d.between(0, time.Minute))})
	}
	if d.oneIn(2) {
		from := cut.to.Add(-time.Second)
		to := from.Add(d.between(2*time.Minute, time.Hour))
		p.add(trouble{kind: wrongClock, at: h.hub, from: from, to: to, wrongBy: time.Unix(0, 0).Sub(from)})
	}
}
