package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/platform/hint"
)

const (
	// AtOnce is how many checks [Run] has under way.
	AtOnce = 128
	// Grace is how long a check has, past its limit, to say what it was waiting for.
	Grace = time.Second
)

// Good is a part that works.
func Good(part, format string, args ...any) Finding {
	return Finding{Part: part, State: OK, Detail: fmt.Sprintf(format, args...)}
}

// Unused is a part that is off by choice.
func Unused(part, why string) Finding { return Finding{Part: part, State: Off, Detail: why} }

// Warn is a part that wants attention.
func Warn(part, detail, fix string) Finding {
	return Finding{Part: part, State: Warning, Detail: detail, Fix: fix}
}

// Fail is a part that does not work.
func Fail(part, detail, fix string) Finding {
	return Finding{Part: part, State: Failed, Detail: detail, Fix: fix}
}

// Blame is Fail for an error. Fix is for one that carries no hint.
func Blame(part string, err error, fix string) Finding {
	cause, suggestion := hint.Split(err)
	return Fail(part, cause, cmp.Or(suggestion, fix))
}

// A Check tries something for real. Room and Part name it if it hangs.
type Check struct {
	Room, Part string
	Run        func(context.Context) []Finding
	// Also names the other parts that it reports on.
	Also []string
	// Routine is set if it starts, shows and costs nothing, so that the hub may run it unasked.
	Routine bool
	// Every, if set, is how often the hub runs it unasked, though it costs too much to be routine.
	Every time.Duration
}

// Periodic joins lists of checks, and sets Every in each.
func Periodic(every time.Duration, lists ...[]Check) []Check {
	checks := slices.Concat(lists...)
	for i := range checks {
		checks[i].Every = every
	}
	return checks
}

// One is a check with a single finding.
func One(part string, run func(context.Context) Finding) Check {
	return Check{Part: part, Run: func(ctx context.Context) []Finding { return []Finding{run(ctx)} }}
}

// Routinely returns the check with Routine set.
func (c Check) Routinely() Check {
	c.Routine = true
	return c
}

// Run gives each check limit, and returns the findings in the checks' order.
// A check that is stuck in a device or a disk cannot be ended, so it is failed and left behind.
func Run(ctx context.Context, limit time.Duration, checks []Check) []Finding {
	found := make([][]Finding, len(checks))
	var running errgroup.Group
	running.SetLimit(AtOnce)
	for i, check := range checks {
		running.Go(func() error {
			found[i] = check.within(ctx, limit)
			return nil
		})
	}
	_ = running.Wait()
	return slices.Concat(found...)
}

func (c Check) within(ctx context.Context, limit time.Duration) (found []Finding) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	done := make(chan []Finding, 1)
	go func() { done <- c.Run(ctx) }()
	select {
	case found = <-done:
	case <-ctx.Done():
		select {
		case found = <-done:
		case <-time.After(Grace):
			found = []Finding{Fail(c.Part, fmt.Sprintf("no answer in %s", limit),
				"it is stuck; check its cable or server, and restart the machine if that lasts")}
		}
	}
	for i := range found {
		found[i].Room = c.Room
	}
	return found
}
