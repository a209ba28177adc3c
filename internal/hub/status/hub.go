package status

import (
	"context"
	"slices"
	"sync/atomic"

	"comstar/internal/platform/machine"
	"comstar/internal/protocol/health"
)

// A hubCheck runs the hub's checks of one name.
type hubCheck struct {
	chore
	stuck   atomic.Int32 // runs that have not returned, though they may have been given up on
	routine bool         // under the board's lock
}

// Stir says that Known may answer otherwise now. It does not block.
func (b *Board) Stir() { b.review.within(0) }

// Review asks Known, and returns the hub's findings.
func (b *Board) Review() Report {
	b.reviewing.Lock()
	defer b.reviewing.Unlock()
	known := Report(b.sources.Known())
	b.mu.Lock()
	defer b.mu.Unlock()
	before := byPart(b.hub.parts)
	b.hub.setKnown(known)
	b.mergeLocked(&b.hub, "")
	for part, found := range byPart(b.hub.parts) {
		if found.State() != before[part].State() {
			b.checkLocked(part).retry(found.State())
		}
	}
	return b.hub.parts
}

// Reconfigured follows the start and each reload. What was found of the old configuration is dropped or tried again.
func (b *Board) Reconfigured() {
	checks := b.sources.Checks()
	b.mu.Lock()
	for _, c := range b.checks {
		c.routine = false
	}
	for _, check := range checks {
		if check.Routine {
			c := b.checkLocked(check.Part)
			c.routine = true
			c.within(machine.Idle(checkEvery))
		}
	}
	for name, found := range b.hub.tried {
		i := slices.IndexFunc(checks, func(c health.Check) bool { return c.Part == name })
		if c := b.checkLocked(name); i >= 0 && (c.routine || checks[i].Every > 0 || found.State().Bad()) {
			c.within(0)
		} else {
			delete(b.hub.tried, name)
		}
	}
	b.mu.Unlock()
	b.Review()
	b.review.within(machine.Idle(readEvery))
	b.sweep.within(machine.Idle(readEvery))
}

// Sweep starts the periodic checks that are due. It runs each minute, and for someone who is about to look.
func (b *Board) Sweep() {
	for _, check := range b.sources.Checks() {
		if check.Every > 0 {
			b.check(check.Part).ifOlder(check.Every)
		}
	}
}

func (b *Board) checkLocked(name string) *hubCheck {
	c := b.checks[name]
	if c == nil {
		c = &hubCheck{}
		c.chore = chore{crew: &b.crew, gap: checkGap, work: func(ctx context.Context) {
			if c.stuck.Load() > 0 { // another try would only be left behind with it
				c.retry(health.Failed)
				return
			}
			b.tryHub(ctx, name, b.sources.Checks())
		}}
		b.checks[name] = c
	}
	return c
}

// tryHub runs those of all that have this name, records what they find, and plans their next run.
func (b *Board) tryHub(ctx context.Context, name string, all []health.Check) Report {
	b.mu.Lock()
	c := b.checkLocked(name)
	b.mu.Unlock()
	var checks []health.Check
	for _, check := range all {
		if check.Part == name {
			checks = append(checks, health.Check{Part: name, Run: func(ctx context.Context) []health.Finding {
				c.stuck.Add(1)
				defer c.stuck.Add(-1)
				return check.Run(ctx)
			}})
		}
	}
	found := Report(health.Run(ctx, CheckLimit, checks))
	if ctx.Err() != nil {
		return found // it was interrupted, which says nothing of the part
	}
	b.Review() // first, so that what the check itself has set off does not outdate it
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hub.setTried(name, found)
	b.mergeLocked(&b.hub, "")
	c.retry(found.State())
	if c.routine {
		c.within(machine.Idle(checkEvery))
	}
	return found
}
