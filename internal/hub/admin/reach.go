package admin

import (
	"fmt"
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
)

// KnownRooms lists the keys of the rooms that have a terminal, a ticket or a camera, in a reader's order.
func (s *Service) KnownRooms() (keys []string) {
	for _, terminal := range s.Terminals() {
		keys = append(keys, caller.RoomKey(terminal.Room))
	}
	for _, ticket := range s.Tickets() {
		keys = append(keys, caller.RoomKey(ticket.Room))
	}
	for _, p := range s.Providers() {
		if p.Rooms != nil {
			keys = append(keys, p.Rooms.Keys()...)
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	collate.New(language.Und, collate.Numeric).SortStrings(keys)
	return keys
}

// roomWarnings has a sentence for each of a token's rooms that is not known. That is no error:
// the room may be paired later, or hold only a service's devices.
func (s *Service) roomWarnings(rooms []string) (warnings []string) {
	if len(rooms) == 0 {
		return nil
	}
	known := s.KnownRooms()
	for _, room := range rooms {
		if slices.Contains(known, room) {
			continue
		}
		warning := fmt.Sprintf("No terminal or camera is in %q, so there the token reaches only devices that a service has in that room.", room)
		if len(known) > 0 {
			warning += fmt.Sprintf(" If you meant %q, revoke it and make another.", yamlfile.Nearest(room, known))
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
