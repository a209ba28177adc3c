package ctl

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
)

const (
	updatesAtOnce = 8
	// stepLimit is long, since a step may wait for a slow card to sync.
	stepLimit = 2 * time.Minute
)

// The outcomes that no terminal reports.
const (
	offline terminal.UpdateOutcome = "offline"
	unsent  terminal.UpdateOutcome = "not sent"
	unknown terminal.UpdateOutcome = "unknown"
)

// An Update sends the bridge in File to one room, or to all.
type Update struct {
	Room, File string
	All        bool
	Within     time.Duration // for the new bridge to reconnect, or be rolled back
}

// A rollout is an Update under way.
type rollout struct {
	Update
	hub      Hub
	program  []byte
	sum      string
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
	r := &rollout{Update: update, hub: h}
	if err := r.read(r.File); err != nil {
		return err
	}
	rooms, err := r.rooms()
	if err != nil {
		return err
	}
	outcomes := make([]roomOutcome, len(rooms))
	var updates errgroup.Group
	updates.SetLimit(updatesAtOnce)
	for i, room := range rooms {
		updates.Go(func() error {
			status := r.update(room)
			outcomes[i] = roomOutcome{room.Room, status.Outcome, status.Version, status.Why}
			return nil
		})
	}
	_ = updates.Wait()
	err = cli.List(h.Env, format, outcomes, "ROOM\tOUTCOME\tRUNNING\tWHY", func(o roomOutcome) []string {
		return []string{o.Room, string(o.Outcome), o.Version, o.Why}
	})
	if left := slices.DeleteFunc(outcomes, func(o roomOutcome) bool { return o.Outcome == terminal.Updated }); len(left) > 0 {
		return fmt.Errorf("%d of %d terminals did not confirm the update", len(left), len(rooms))
	}
	return err
}

func (r *rollout) read(path string) error {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		r.program, err = io.ReadAll(io.LimitReader(file, terminal.MaxUpdateSize+1))
	}
	if err != nil {
		return fmt.Errorf("read the new bridge: %w", err)
	}
	if len(r.program) == 0 || len(r.program) > terminal.MaxUpdateSize {
		return fmt.Errorf("%s is empty or over %d MiB; send a comstar-bridge executable", path, terminal.MaxUpdateSize>>20)
	}
	r.sum = fmt.Sprintf("%x", sha256.Sum256(r.program))
	return nil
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

func (r *rollout) update(room fleet.Status) terminal.UpdateStatus {
	if !room.Online {
		return terminal.UpdateStatus{Outcome: offline, Why: "check its power and network"}
	}
	id := rand.Text()
	send := func(step terminal.UpdateStep) (terminal.UpdateStatus, error) {
		ctx, cancel := context.WithTimeout(r.hub.Ctx, stepLimit)
		defer cancel()
		step.ID = id
		return operator.Update.Send(ctx, r.hub.Data, admin.RoomUpdate{Room: room.Room, Step: step})
	}
	sent, shown := 0, time.Now()
	for piece := range slices.Chunk(r.program, terminal.UpdatePiece) {
		if status, err := send(terminal.UpdateStep{Offset: int64(sent), Piece: piece}); err != nil {
			return terminal.UpdateStatus{Outcome: unsent, Why: err.Error()}
		} else if status.Outcome == terminal.Refused {
			return status
		}
		sent += len(piece)
		if time.Since(shown) > 2*time.Second {
			r.progress(room, fmt.Sprintf("sent %d%%", 100*int64(sent)/int64(len(r.program))))
			shown = time.Now()
		}
	}
	r.progress(room, fmt.Sprintf("sent 100%%, SHA-256 %.12s; it has %s to reconnect", r.sum, r.Within))
	status, err := send(terminal.UpdateStep{Offset: int64(sent), Try: &terminal.UpdateTrial{SHA256: r.sum, Within: r.Within}})
	// The new bridge may take Within to connect and Within again to stop, and then the old one needs time to reconnect.
	for deadline := time.Now().Add(3*r.Within + time.Minute); err != nil || status.Outcome == terminal.OnTrial; {
		if r.hub.Ctx.Err() != nil || time.Now().After(deadline) {
			const why = "it has reported no outcome, and decides by itself; see `comstar terminals`"
			return terminal.UpdateStatus{Outcome: unknown, Why: why}
		}
		time.Sleep(200 * time.Millisecond)
		status, err = send(terminal.UpdateStep{})
	}
	if status.Outcome == "" {
		status.Outcome, status.Why = unsent, "a restart or another update interrupted this one; send it again"
	}
	return status
}

func (r *rollout) progress(room fleet.Status, news string) {
	r.printing.Lock()
	defer r.printing.Unlock()
	r.hub.Hintf("%s: %s", cli.Printable(room.Room), news)
}
