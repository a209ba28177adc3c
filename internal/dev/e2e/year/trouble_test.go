//go:build year

package year

import (
	"fmt"
	"slices"
	"time"
)

// makeTrouble carries out the plan. Each trouble strikes while both feeders are in the middle of a call.
func (h *house) makeTrouble() {
	d := diceFor("calls amid troubles")
	for _, t := range h.plan {
		fmt.Fprintln(h.log, t)
	}
	for _, t := range h.plan {
		sleepUntil(t.from.Add(-feedTime / 2))
		for _, c := range []*computer{h.hub, h.kitchen} {
			h.feedOnce(c, d)
		}
		h.people.Go(func() {
			sleepUntil(t.from)
			h.count("troubles: " + string(t.kind))
			h.suffer(t)
		})
	}
}

func (h *house) suffer(t trouble) {
	c := t.at
	switch t.kind {
	case restarted:
		c.stop()
		sleepUntil(t.to)
		h.startAgain(c)
	case powerCut:
		c.kill()
		sleepUntil(t.to)
		c.powerOn()
		h.startAgain(c)
	case updated:
		h.update(t)
	case outage:
		h.network.change(func() { c.host.outage = true })
		sleepUntil(t.to)
		h.network.change(func() { c.host.outage = false })
	case newAddress:
		h.network.lease(c.host)
	case fullDisk:
		h.fill(t)
		sleepUntil(t.to)
		c.disk.setFull(false)
	case wrongClock:
		h.clock.wrongBy.Store(int64(t.wrongBy))
		sleepUntil(t.to)
		h.clock.wrongBy.Store(0)
	}
}

// fill has someone mute a terminal's microphone just after its card has filled.
func (h *house) fill(t trouble) {
	c := t.at
	if c == h.hub || h.plan.has(c, t.from.Add(-time.Minute), t.from.Add(time.Second), stops...) {
		c.disk.setFull(true)
		return
	}
	must(c.muteMic(false))
	c.disk.setFull(true)
	if err := c.muteMic(true); err != nil {
		h.miss(now(), "the %s's microphone was muted on a full card, and it answered %v", c.name, err)
	}
}

// startAgain checks that a terminal has kept its settings.
func (h *house) startAgain(c *computer) {
	c.start()
	if c == h.hub {
		return
	}
	var mic struct{ Muted bool }
	if err := c.local("mic", nil, &mic); err != nil || !mic.Muted {
		h.miss(now(), "the %s's muted microphone is live after a restart (%v)", c.name, err)
		_ = c.muteMic(true)
	}
	var volume struct{ Percent int }
	err := c.local("volume", nil, &volume)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil || c.volumes != nil && !slices.Contains(c.volumes, volume.Percent) {
		h.miss(now(), "the %s's volume is %d after a restart, and was set to %v (%v)", c.name, volume.Percent, c.volumes, err)
	}
}

// setVolume notes the levels that the terminal may now have: one, unless the answer left a doubt.
func (h *house) setVolume(c *computer, percent int) {
	c.mu.Lock()
	if c.volumes != nil {
		c.volumes = append(c.volumes, percent)
	}
	c.mu.Unlock()
	if h.call(c, "volume_set", args{"room": c.name, "percent": percent}, nil) == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.volumes = []int{percent}
	}
}
