package turn

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"comstar/internal/protocol/health"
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
