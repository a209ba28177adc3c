package status

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/hub/vision"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// afterFailure is the wait from a failed call to the check that it prompts, so that a burst of them shares one.
const afterFailure = time.Second

// providerOf is the alias of the provider that a part stands behind, on the hub or a terminal.
func providerOf(part string) (alias string, _ bool) {
	kind, name, _ := strings.Cut(part, " ")
	if kind != "provider" && kind != "service" {
		return "", false
	}
	name, _, _ = strings.Cut(name, " for ") // a user's own server
	return router.ID(name).Alias(), true
}

// serves reports whether a part of the provider's own place stands behind it.
func serves(part string, p *router.Provider) bool {
	if p.ID == vision.ID {
		return part == vision.ServerPart || strings.HasPrefix(part, vision.CameraPart)
	}
	alias, provides := providerOf(part)
	return provides && alias == p.ID.Alias()
}

// Provider is the findings that bear on a provider's calls. It is empty if there are none yet.
func (b *Board) Provider(p *router.Provider) Report {
	parts := b.Hub()
	if p.Room != "" {
		parts = b.Room(p.Room).Parts
	}
	var found Report
	for _, f := range parts {
		if serves(f.Part, p) || outOfReach(f) {
			found = append(found, f)
		}
	}
	if p.ID == vision.ID {
		found = append(found, b.terminalCameras()...)
	}
	return found
}

// terminalCameras has the finding of each terminal's camera, or of the link that keeps it out of reach.
func (b *Board) terminalCameras() (found Report) {
	for _, t := range b.sources.Rooms.List() {
		if !t.Camera {
			continue
		}
		for _, f := range b.roomOf(t).Parts {
			if f.Part == terminal.CameraPart || outOfReach(f) {
				f.Room = t.Room
				found = append(found, f)
			}
		}
	}
	return found
}

func outOfReach(f health.Finding) bool { return f.Part == linkPart && f.State == health.Failed }

// Freshen is for someone who is looking at these providers. In the background, it runs their routine checks that
// are stale, and tries once each camera of the hub's own that nothing has used yet.
func (b *Board) Freshen(providers []*router.Provider) {
	checks, parts := b.sources.Checks(), byPart(b.Hub())
	for _, p := range providers {
		if p.Room != "" {
			if r := b.find(p.Room); r != nil {
				r.recheck.ifOlder(freshFor)
			}
			continue
		}
		for _, check := range checks {
			if serves(check.Part, p) && (check.Routine || (p.ID == vision.ID && parts[check.Part] == nil)) {
				b.check(check.Part).ifOlder(freshFor)
			}
		}
	}
}

func (b *Board) check(name string) *hubCheck {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.checkLocked(name)
}

// ExamineProvider runs the checks of one provider now. It may start a hosted server, or take a picture.
func (b *Board) ExamineProvider(ctx context.Context, p *router.Provider) error {
	if p.Room != "" {
		r := b.find(p.Room)
		if r == nil {
			return errOffline
		}
		return b.recheck(ctx, r, "provider "+string(p.ID))
	}
	var running errgroup.Group
	running.SetLimit(health.AtOnce)
	checks := b.sources.Checks()
	for _, check := range checks {
		if serves(check.Part, p) {
			running.Go(func() error {
				b.tryHub(ctx, check.Part, checks)
				return nil
			})
		}
	}
	for _, t := range b.sources.Rooms.List() {
		if p.ID == vision.ID && t.Camera {
			running.Go(func() error {
				b.examineRoom(ctx, t) // only the doctor's route takes a picture
				return nil
			})
		}
	}
	_ = running.Wait()
	return ctx.Err()
}

// A subject is a provider, by its alias and the key of the room that runs it.
type subject struct{ alias, room string }

// subjectsOf lists the providers that have failed in a place.
func subjectsOf(room string, parts Report) (failing []subject) {
	for _, f := range parts {
		alias, provides := providerOf(f.Part)
		switch {
		case f.State != health.Failed:
		case provides:
			failing = append(failing, subject{alias, room})
		case room == "" && f.Part == vision.ServerPart:
			failing = append(failing, subject{vision.ID, ""})
		}
	}
	return failing
}

func (b *Board) markFailing(s *sheet, failing []subject) {
	for _, old := range s.failing {
		if !slices.Contains(failing, old) {
			b.failing.Delete(old)
		}
	}
	for _, now := range failing {
		b.failing.Store(now, true)
	}
	s.failing = failing
}

// Observe takes each call as it ends. An outcome is never a finding, since a tool may fail for reasons of its own:
// one that contradicts the board prompts a check.
func (b *Board) Observe(call router.Record) {
	alias := router.ID(call.Provider).Alias()
	switch tool.Code(call.Outcome) {
	case "ok":
		if _, failing := b.failing.Load(subject{alias, ""}); failing {
			b.doubt(subject{alias, ""}, 0)
		} else if _, failing := b.failing.Load(subject{alias, call.Room}); failing {
			b.doubt(subject{alias, call.Room}, 0)
		}
	case tool.Unavailable, tool.Timeout, tool.DeviceError, tool.Unknown:
		b.review.within(afterFailure)
		if _, failing := b.failing.Load(subject{alias, ""}); !failing {
			b.doubt(subject{alias, ""}, afterFailure)
		}
		if _, failing := b.failing.Load(subject{alias, call.Room}); !failing && call.Room != "" {
			b.doubt(subject{alias, call.Room}, afterFailure)
		}
	}
}

// doubt has a provider checked again. A hosted child needs no such prompt to be found dead, so none starts it.
func (b *Board) doubt(s subject, wait time.Duration) {
	if s.room != "" {
		if r := b.find(s.room); r != nil && s.alias == terminal.Alias {
			r.reread.within(wait)
		} else if r != nil {
			r.recheck.within(wait)
		}
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	names := []string{"provider " + s.alias, "service " + s.alias}
	if s.alias == vision.ID {
		names = []string{vision.ServerPart}
	}
	for _, name := range names {
		if c := b.checks[name]; c != nil && (c.routine || b.hub.tried[name].State() == health.Failed) {
			c.within(wait)
		}
	}
}
