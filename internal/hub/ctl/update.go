package ctl

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/hub/fleet"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
)

const updatesAtOnce = 8

// The outcomes that no terminal reports.
const (
	offline terminal.UpdateOutcome = "offline"
	unsent  terminal.UpdateOutcome = "not sent"
	unknown terminal.UpdateOutcome = "unknown"
)

// An Update sends the bridge or system in File to one room, or to all.
type Update struct {
	Room, File string
	All        bool
	Within     time.Duration // for the new version to reconnect, or be rolled back
}

// A rollout is an Update under way.
type rollout struct {
	Update
	hub      Hub
	file     updateFile
	printing sync.Mutex
}

type roomOutcome struct {
	Room    string                 `json:"room"`
	Outcome terminal.UpdateOutcome `json:"outcome"`
	Version string                 `json:"version,omitempty"`
	Why     string                 `json:"why,omitempty"`
}

// Update returns once every room has an outcome, and prints them.
func (h Hub) Update(update Update, format cli.Listing) error {
	file, err := openUpdate(update.File)
	if err != nil {
		return err
	}
	defer file.Close()
	r := &rollout{Update: update, hub: h, file: file}
	rooms, err := r.rooms()
	if err != nil {
		return err
	}
	outcomes := oneAndThenTheRest(rooms, r.update)
	err = cli.List(h.Env, format, outcomes, "ROOM\tOUTCOME\tRUNNING\tWHY", func(o roomOutcome) []string {
		return []string{o.Room, string(o.Outcome), o.Version, o.Why}
	})
	if left := slices.DeleteFunc(outcomes, func(o roomOutcome) bool { return o.Outcome == terminal.Updated }); len(left) > 0 {
		return fmt.Errorf("%d of %d terminals did not confirm the update", len(left), len(rooms))
	}
	return err
}

// oneAndThenTheRest goes room by room until one has tried the update, and on to the others only if that one kept it.
func oneAndThenTheRest(rooms []fleet.Status, update func(fleet.Status) terminal.UpdateStatus) []roomOutcome {
	outcomes := make([]roomOutcome, len(rooms))
	send := func(i int) {
		status := update(rooms[i])
		outcomes[i] = roomOutcome{rooms[i].Room, status.Outcome, status.Version, status.Why}
	}
	var first roomOutcome
	var rest errgroup.Group
	rest.SetLimit(updatesAtOnce)
	for i, room := range rooms {
		switch first.Outcome {
		case terminal.Updated:
			rest.Go(func() error {
				send(i)
				return nil
			})
		case terminal.RolledBack, unknown:
			outcomes[i] = roomOutcome{Room: room.Room, Outcome: unsent, Why: first.Room + " tried it first, and did not confirm it"}
		default:
			send(i)
			first = outcomes[i]
		}
	}
	_ = rest.Wait()
	return outcomes
}

func (r *rollout) rooms() ([]fleet.Status, error) {
	rooms, err := operator.Terminals.Send(r.hub.Ctx, r.hub.Data, operator.None{})
	if err != nil {
		return nil, err
	}
	if len(rooms) == 0 {
		return nil, errors.New("no terminal is paired; `comstar invite ROOM` pairs one")
	}
	rooms = slices.DeleteFunc(rooms, func(t fleet.Status) bool { return !r.All && caller.RoomKey(t.Room) != caller.RoomKey(r.Room) })
	if len(rooms) == 0 {
		return nil, fmt.Errorf("no terminal is paired with the room %q; `comstar terminals` lists them", r.Room)
	}
	return rooms, nil
}
