package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"comstar/internal/build"
	"comstar/internal/caller"
	"comstar/internal/fleet"
	"comstar/internal/health"
	"comstar/internal/terminal"
	"comstar/internal/tool"
)

const slowLink = time.Second

func (h *hub) terminalChecks() (checks []health.Check) {
	for _, t := range h.fleet.List() {
		checks = append(checks, health.Check{Room: t.Room, Part: "link", Run: func(ctx context.Context) []health.Finding { return h.checkTerminal(ctx, t) }})
	}
	if checks == nil {
		return []health.Check{health.One("terminals", func(context.Context) health.Finding {
			return health.Warn("terminals", "none is paired", "make a ticket for one with `comstar invite ROOM`")
		})}
	}
	return checks
}

func (h *hub) checkTerminal(ctx context.Context, t fleet.Status) []health.Finding {
	if !t.Online {
		detail := "offline since the hub started"
		if !t.Since.IsZero() {
			detail = "offline since " + t.Since.Local().Format(time.DateTime)
		}
		return []health.Finding{health.Fail("link", detail,
			fmt.Sprintf("check its power and network, and read its screen; if it is gone for good, run `comstar unpair %q`", t.Room))}
	}
	room := caller.RoomKey(t.Room)
	_, took, err := h.fleet.State(ctx, room)
	if err != nil && !tooOld(err) {
		return []health.Finding{health.Blame("link", err, "the terminal is connected but does not answer; check its network, or switch it off and on")}
	}
	found := []health.Finding{health.Good("link", "from %s, round trip %s", t.Address, took.Round(100*time.Microsecond))}
	if took > slowLink {
		found[0] = health.Warn("link", found[0].Detail, "move it nearer to the Wi-Fi access point, or use a cable")
	}
	if t.Twin != "" {
		found = append(found, health.Fail("twin", "a terminal with the same key was turned away at "+t.Twin,
			"that one's card is a copy; flash it afresh, and pair it with its own ticket from `comstar invite ROOM`"))
	}
	const upgrade = "send it the hub's version of the bridge with `comstar update`"
	var exam terminal.Examination
	switch err := h.fleet.Ask(ctx, room, terminal.DoctorPath, struct{}{}, &exam); {
	case tooOld(err):
		return append(found, health.Warn("version", cmp.Or(t.Version, "its bridge")+" is too old to check its own parts", upgrade))
	case err != nil:
		return append(found, health.Blame("parts", err, fmt.Sprintf("try again; if it lasts, see `comstar logs %q`", t.Room)))
	case exam.Version != build.Version:
		found = append(found, health.Warn("version", exam.Version+", and the hub is "+build.Version, upgrade))
	default:
		found = append(found, health.Good("version", "%s, like the hub", exam.Version))
	}
	return append(found, slices.DeleteFunc(exam.Parts, func(f health.Finding) bool { return f.Part == "link" })...)
}

// tooOld goes by the hint, which is the hub's own; the message may quote the terminal.
func tooOld(err error) bool {
	fault, ok := errors.AsType[*tool.Fault](err)
	return ok && strings.Contains(fault.Hint, "`comstar update`")
}
