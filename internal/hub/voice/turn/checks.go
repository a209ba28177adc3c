package turn

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"comstar/internal/hub/voice/openai"
	"comstar/internal/mcp/router"
	"comstar/internal/protocol/health"
	builtin "comstar/internal/service/driver/home"
)

// Checks ask the server for its list of models, which costs no tokens and loads none.
func (c Chat) Checks() []health.Check {
	const part = "voice.chat"
	if c.URL == "" {
		return nil
	}
	return []health.Check{health.One(part, func(ctx context.Context) health.Finding {
		list, err := openai.Server{URL: c.URL, Key: c.Key}.Models(ctx)
		refusal, refused := errors.AsType[*openai.Refusal](err)
		switch {
		case err == nil:
			_ = list.Close()
		case !refused || refusal.Status == http.StatusUnauthorized:
			return health.Fail(part, err.Error(), advice(err))
		case refusal.Status > http.StatusNotImplemented:
			return health.Fail(part, err.Error(), "check that the server is running, and read its log")
		}
		// Any other refusal may only mean that it keeps no list, or that this key may not read it.
		return health.Good(part, "its server answers; no model was tried")
	})}
}

// Checks find the rooms that have an agent and no terminal, given the keys of the paired rooms.
func (t *Talk) Checks(pairedKeys func() []string) []health.Check {
	const part = "voice.rooms"
	if len(t.Rooms) == 0 && !t.setUp() {
		return nil
	}
	rooms, paired := slices.Sorted(maps.Keys(t.Rooms)), pairedKeys()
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
	if !talk.setUp() {
		return nil
	}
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
	if len(unlisted) == 0 || len(closed) == 0 {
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
