package admin

import (
	"context"
	"errors"
)

// A Renaming gives a room another name.
type Renaming struct{ Old, New string }

// Renamed answers a Renaming.
type Renamed struct {
	Room  string   // the new name
	Notes []string // sentences on what is left to do, such as each line of configuration that has the old name
}

// Rename gives a room another name, and takes along what belongs to it.
func (s *Service) Rename(context.Context, Renaming) (Renamed, error) {
	return Renamed{}, errors.New("this hub cannot rename a room yet")
}
