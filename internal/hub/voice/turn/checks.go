package turn

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"comstar/internal/mcp/router"
	"comstar/internal/protocol/health"
	builtin "comstar/internal/service/driver/home"
)

// Checks find the rooms that have an agent and no terminal, given the keys of the paired rooms.
func (t *Talk) Checks(paired []string) []health.Check {
	const part = "voice.rooms"
	if len(t.Rooms) == 0 && !t.setUp() {
		return nil
	}
	rooms := slices.Sorted(maps.Keys(t.Rooms))
	found := health.Good(part, "spoken turns are on in %s", strings.Join(rooms, ", "))
	if t.setUp() {
		found = health.Good(part, "spoken turns are on in every room; one with no agent has a guest's rights, and no model")
	}
	missing := slices.DeleteFunc(rooms, func(room string) bool { return slices.Contains(paired, room) })
	if len(missing) > 0 {
		fix := "pair one with `comstar approve CODE ROOM`"
		if len(paired) > 0 {
			fix += ", or name a room that has one: " + strings.Join(slices.Sorted(slices.Values(paired)), ", ")
		}
		found = health.Warn(part, fmt.Sprintf("no terminal is paired with %s, so nothing is heard there", strings.Join(missing, ", ")), fix)
	}
	return []health.Check{health.One(part, func(context.Context) health.Finding { return found })}
}

// GuestChecks find the services that everyday wordings need and that a room with no agent cannot reach.
// It is a warning only if such a room reaches none, since a household may keep one from guests.
func (h *Host) GuestChecks() []health.Check {
	const part = "voice.guests"
	talk := h.Talk()
	unlisted := slices.DeleteFunc(slices.Clone(h.paired()), func(room string) bool { _, listed := talk.Rooms[room]; return listed })
	providers, _ := h.Router.Providers()
	var closed []string
	var anyOpen bool
	for _, p := range providers {
		if p.Kind != router.Service || !p.AnswersTo(builtin.Lights) && !p.AnswersTo(builtin.Thermostats) {
			continue
		}
		if anyOpen = anyOpen || p.GuestAllowed; !p.GuestAllowed {
			closed = append(closed, p.Address())
		}
	}
	if !talk.setUp() || len(unlisted) == 0 || len(closed) == 0 {
		return nil
	}
	detail := fmt.Sprintf("whoever speaks in %s is a guest, and may not use %s", strings.Join(unlisted, ", "), strings.Join(closed, ", "))
	const fix = "add `guest_allowed: true` to each one's entry under services, and run `comstar reload`; " +
		"or give the room an agent and a user under voice.rooms"
	found := health.Warn(part, detail, fix)
	if anyOpen {
		found = health.Good(part, "%s; to allow it, %s", detail, fix)
	}
	return []health.Check{health.One(part, func(context.Context) health.Finding { return found })}
}
