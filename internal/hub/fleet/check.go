package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"comstar/internal/build"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

const slowLink = time.Second

// Checks asks each terminal about its link and its parts.
func (f *Fleet) Checks() (checks []health.Check) {
	for _, t := range f.List() {
		run := func(ctx context.Context) []health.Finding { return f.check(ctx, t) }
		checks = append(checks, health.Check{Room: t.Room, Part: "link", Run: run})
	}
	if checks == nil {
		return []health.Check{health.One("terminals", func(context.Context) health.Finding {
			return health.Warn("terminals", "none is paired",
				"pair one with `comstar approve CODE ROOM`, or make it a ticket with `comstar invite ROOM`")
		})}
	}
	return checks
}

func (f *Fleet) check(ctx context.Context, t Status) []health.Finding {
	if !t.Online {
		detail := "offline since the hub started"
		if !t.Since.IsZero() {
			detail = "offline since " + t.Since.Local().Format(time.DateTime)
		}
		return []health.Finding{health.Fail("link", detail,
			fmt.Sprintf("check its power and network, and read its screen; if it is gone for good, run `comstar unpair %q`", t.Room))}
	}
	room := caller.RoomKey(t.Room)
	_, took, err := f.State(ctx, room)
	if err != nil {
		return []health.Finding{health.Blame("link", err,
			"the terminal is connected but does not answer; check its network, or switch it off and on")}
	}
	found := []health.Finding{health.Good("link", "from %s, round trip %s", t.Address, took.Round(100*time.Microsecond))}
	if took > slowLink {
		found[0] = health.Warn("link", found[0].Detail, "move it nearer to the Wi-Fi access point, or use a cable")
	}
	if t.ClonedKey != "" {
		found = append(found, health.Fail("twin", "a terminal with the same key was turned away at "+t.ClonedKey,
			"that one's card is a copy; flash it afresh, and pair it with its own ticket from `comstar invite ROOM`"))
	}
	const upgrade = "send it the hub's version of the bridge with `comstar update`"
	exam, err := terminal.DoctorRoute.Ask(ctx, f.Link(room), terminal.None{})
	switch {
	case err != nil:
		return append(found, health.Blame("parts", err, fmt.Sprintf("try again; if it lasts, see `comstar logs %q`", t.Room)))
	case exam.Version != build.Version:
		found = append(found, health.Warn("version", exam.Version+", and the hub is "+build.Version, upgrade))
	default:
		found = append(found, health.Good("version", "%s, like the hub", exam.Version))
	}
	return append(found, slices.DeleteFunc(exam.Parts, func(f health.Finding) bool { return f.Part == "link" })...)
}

// Log fetches the newest lines of a terminal's log. Its error says what to do.
func (f *Fleet) Log(ctx context.Context, name string, lines int) (log terminal.Log, _ error) {
	room := caller.RoomKey(name)
	if !f.Has(room) {
		return log, notPaired(name)
	}
	log, err := terminal.LogRoute.Ask(ctx, f.Link(room), terminal.LogRequest{Lines: lines})
	if err != nil {
		why := health.Blame("log", err, "try again; `comstar doctor` checks the link")
		return log, hint.New(why.Detail, why.Fix)
	}
	return log, nil
}
