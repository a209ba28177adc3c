package admin

import (
	"context"
	"fmt"
	"strings"

	"comstar/internal/hub/config"
	"comstar/internal/hub/fleet"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/caller"
	"comstar/internal/service/journal"
)

// maxMentions bounds the lines of configuration that a rename lists.
const maxMentions = 200

// A Renaming gives a room another name.
type Renaming struct{ Old, New string }

// Renamed answers a Renaming.
type Renamed struct {
	Room  string   // the new name
	Notes []string // sentences on what is left to do, such as each line of configuration that has the old name
}

// Rename gives a room another name, and takes along what belongs to it. After an error, nothing has changed.
func (s *Service) Rename(ctx context.Context, in Renaming) (Renamed, error) {
	name := strings.TrimSpace(in.New)
	if err := s.hub.Fleet.Rename(s.source, in.Old, name, s.moveTokens); err != nil {
		return Renamed{}, fmt.Errorf("rename %.64q: %w", in.Old, err)
	}
	from, to := caller.RoomKey(strings.TrimSpace(in.Old)), caller.RoomKey(name)
	renamed := Renamed{Room: name}
	if from != to {
		s.hub.Router.Announce()
		s.hub.Routines.CopyZone(from, to)
		s.hub.Status.Reconfigured() // a routine or a camera may have lost its room
		renamed.Notes = s.configurationNotes(from, to)
	}
	switch shown, err := s.hub.Fleet.TellName(ctx, to); {
	case shown || !s.hub.Fleet.Has(to):
	case err != nil:
		renamed.Notes = append(renamed.Notes, "Its screen will show the new name when it next connects.")
	default:
		renamed.Notes = append(renamed.Notes, "Its screen will show the old name until you send it a newer bridge with `comstar update`.")
	}
	return renamed, nil
}

// moveTokens refuses a name that would give a token another room's camera.
func (s *Service) moveTokens(from, to string) (fleet.Passenger, error) {
	move, err := s.hub.Tokens.Move(from, to)
	if err != nil {
		return nil, err
	}
	if move.Len() == 0 || s.hub.Fleet.IDs.Follow(to) == from { // the room takes its own name back
		return move, nil
	}
	for _, camera := range s.hub.Config().Vision.Cameras {
		if caller.RoomKey(camera.Key) == to {
			return nil, hint.Add(fmt.Errorf("%s:%d gives %s a camera, which this room's tokens would gain", camera.At.File, camera.At.Line, to),
				"choose another name; if it is this room's camera, remove that line, reload, rename, and put it back")
		}
	}
	return move, nil
}

func (s *Service) configurationNotes(from, to string) (notes []string) {
	mentions, unread := s.hub.Config().Mentions(from, to)
	for _, place := range mentions[:min(len(mentions), maxMentions)] {
		notes = append(notes, fmt.Sprintf("%s still has %s.", place, from))
	}
	if len(mentions) > maxMentions {
		notes = append(notes, fmt.Sprintf("So do %d more lines.", len(mentions)-maxMentions))
	}
	if len(mentions) > 0 {
		notes = append(notes, "Change those that mean this room, then run `comstar reload`. Until then, they do not apply to it.")
	}
	for _, err := range unread {
		notes = append(notes, fmt.Sprintf("Look for the old name yourself where the hub could not: %v.", err))
	}
	for _, service := range s.hub.Services.Services(to) {
		if lines := config.MentionsIn(service.Source, from, to); len(lines) > 0 {
			notes = append(notes, fmt.Sprintf("On its terminal, the file of %s still has %s, first on line %d.", service.Name, from, lines[0]))
		}
	}
	return notes
}

// inPresentRooms gives each operation its room's key, in place of the id.
func (s *Service) inPresentRooms(ops []journal.Operation, err error) ([]journal.Operation, error) {
	for i, op := range ops {
		ops[i].Room = s.hub.Services.Operations().RoomOf(op)
	}
	return ops, err
}
