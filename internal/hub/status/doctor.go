package status

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/hub/fleet"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// Examine runs every check of the hub and of each room, and returns what they found. The board says the same afterwards.
func (b *Board) Examine(ctx context.Context) Report {
	checks, terminals := b.sources.Checks(), b.sources.Rooms.List()
	ofHub, ofRooms := make([]Report, len(checks)), make([]Report, len(terminals))
	var running errgroup.Group
	running.SetLimit(health.AtOnce)
	for i, check := range checks {
		if slices.IndexFunc(checks, func(c health.Check) bool { return c.Part == check.Part }) < i {
			continue // it runs with its namesake
		}
		running.Go(func() error {
			ofHub[i] = b.tryHub(ctx, check.Part, checks)
			return nil
		})
	}
	for i, t := range terminals {
		running.Go(func() error {
			ofRooms[i] = inRoom(t.Room, b.examineRoom(ctx, t))
			return nil
		})
	}
	_ = running.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	return append(b.hub.complete(slices.Concat(ofHub...), time.Now()), slices.Concat(ofRooms...)...)
}

func (b *Board) examineRoom(ctx context.Context, t fleet.Status) Report {
	key := caller.RoomKey(t.Room)
	r := b.find(key)
	if r == nil {
		return b.Room(key).Parts.Problems()
	}
	b.read(ctx, r)
	link, now := b.linkOf(r), b.Room(key)
	if link == nil || now.Terminal == nil {
		return now.Parts.Problems()
	}
	found := slices.DeleteFunc(slices.Clone(now.Parts), func(f health.Finding) bool { return !named(linkPart, twinPart)(f) })
	found[0].Detail += fmt.Sprintf(", round trip %s", now.Trip.Round(100*time.Microsecond))
	soon, cancel := context.WithTimeout(ctx, CheckLimit-now.Trip)
	defer cancel()
	exam, err := terminal.DoctorRoute.Ask(soon, link.Ask, terminal.None{})
	if err != nil {
		found = append(found, health.Blame("parts", err, fmt.Sprintf("try again; if it lasts, see `comstar logs %q`", t.Room)))
	} else {
		found = append(found, judgeVersion(exam.Version))
		found = append(found, slices.DeleteFunc(exam.Parts, named(linkPart))...)
		b.record(ctx, r, link, found, func(health.Finding) bool { return true })
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return r.complete(found, time.Now())
}
