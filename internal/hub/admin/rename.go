package admin

import (
	"context"
	"errors"

	"comstar/internal/service/journal"
)

// A Renaming gives a room another name.
type Renaming struct{ Old, New string }

// Renamed answers a Renaming.
type Renamed struct {
	Room  string   // the new name
	Notes []string // sentences on what is left to do, such as each line of configuration that has the old name
}

// inPresentRooms gives each operation its room's key, in place of the id.
func (s *Service) inPresentRooms(ops []journal.Operation, err error) ([]journal.Operation, error) {
	for i, op := range ops {
		ops[i].Room = s.hub.Services.Operations().RoomOf(op)
	}
	return ops, err
}

// Rename gives a room another name, and takes along what belongs to it.
func (s *Service) Rename(context.Context, Renaming) (Renamed, error) {
	return Renamed{}, errors.New("this hub cannot rename a room yet")
}
