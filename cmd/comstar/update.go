package main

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

type updateCommand struct {
	dataFlag
	cli.Listing
	Words  []string      `arg:"" name:"room-and-file" help:"ROOM FILE, or with --all, FILE: a comstar-bridge executable."`
	All    bool          `help:"Update every terminal."`
	Within time.Duration `help:"How long the new bridge has to reconnect before it is rolled back." default:"2m"`

	program []byte
	sum     string
	hinting sync.Mutex
}

type roomOutcome struct {
	Room    string                 `json:"room"`
	Outcome terminal.UpdateOutcome `json:"outcome"`
	Version string                 `json:"version,omitempty"`
	Why     string                 `json:"why,omitempty"`
}

func (c *updateCommand) Run(env *cli.Env) error {
	if (c.All && len(c.Words) != 1) || (!c.All && len(c.Words) != 2) {
		return cli.UsageError("the usage is `comstar update ROOM FILE` or `comstar update --all FILE`")
	}
	if c.Within < terminal.MinTrial || c.Within > terminal.MaxTrial {
		return cli.UsageError(fmt.Sprintf("--within takes %s to %s", terminal.MinTrial, terminal.MaxTrial))
	}
	if err := c.read(c.Words[len(c.Words)-1]); err != nil {
		return err
	}
	rooms, err := c.rooms(env.Ctx)
	if err != nil {
		return err
	}
	outcomes := make([]roomOutcome, len(rooms))
	var updates errgroup.Group
	updates.SetLimit(updatesAtOnce)
	for i, room := range rooms {
		updates.Go(func() error {
			status := c.update(env, room)
			outcomes[i] = roomOutcome{room.Room, status.Outcome, status.Version, status.Why}
			return nil
		})
	}
	_ = updates.Wait()
	err = cli.List(env, c.Listing, outcomes, "ROOM\tOUTCOME\tRUNNING\tWHY", func(o roomOutcome) []string {
		return []string{o.Room, string(o.Outcome), o.Version, o.Why}
	})
	if left := slices.DeleteFunc(outcomes, func(o roomOutcome) bool { return o.Outcome == terminal.Updated }); len(left) > 0 {
		return fmt.Errorf("%d of %d terminals did not confirm the update", len(left), len(rooms))
	}
	return err
}

func (c *updateCommand) read(path string) error {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		c.program, err = io.ReadAll(io.LimitReader(file, terminal.MaxUpdateSize+1))
	}
	if err != nil {
		return fmt.Errorf("read the new bridge: %w", err)
	}
	if len(c.program) == 0 || len(c.program) > terminal.MaxUpdateSize {
		return fmt.Errorf("%s is empty or over %d MiB; send a comstar-bridge executable", path, terminal.MaxUpdateSize>>20)
	}
	c.sum = fmt.Sprintf("%x", sha256.Sum256(c.program))
	return nil
}

func (c *updateCommand) rooms(ctx context.Context) ([]fleet.Status, error) {
	rooms, err := operator.Terminals.Send(ctx, c.Data, operator.None{})
	if err != nil {
		return nil, err
	}
	if len(rooms) == 0 {
		return nil, errors.New("no terminal is paired; `comstar invite ROOM` pairs one")
	}
	rooms = slices.DeleteFunc(rooms, func(t fleet.Status) bool { return !c.All && caller.RoomKey(t.Room) != caller.RoomKey(c.Words[0]) })
	if len(rooms) == 0 {
		return nil, fmt.Errorf("no terminal is paired with the room %q; `comstar terminals` lists them", c.Words[0])
	}
	return rooms, nil
}

func (c *updateCommand) update(env *cli.Env, room fleet.Status) terminal.UpdateStatus {
	if !room.Online {
		return terminal.UpdateStatus{Outcome: offline, Why: "check its power and network"}
	}
	id := rand.Text()
	send := func(step terminal.UpdateStep) (terminal.UpdateStatus, error) {
		ctx, cancel := context.WithTimeout(env.Ctx, stepLimit)
		defer cancel()
		step.ID = id
		return operator.Update.Send(ctx, c.Data, admin.RoomUpdate{Room: room.Room, Step: step})
	}
	sent, shown := 0, time.Now()
	for piece := range slices.Chunk(c.program, terminal.UpdatePiece) {
		if status, err := send(terminal.UpdateStep{Offset: int64(sent), Piece: piece}); err != nil {
			return terminal.UpdateStatus{Outcome: unsent, Why: err.Error()}
		} else if status.Outcome == terminal.Refused {
			return status
		}
		if sent += len(piece); time.Since(shown) > 2*time.Second {
			c.hint(env, room, fmt.Sprintf("sent %d%%", 100*int64(sent)/int64(len(c.program))))
			shown = time.Now()
		}
	}
	c.hint(env, room, fmt.Sprintf("sent 100%%, SHA-256 %.12s; it has %s to reconnect", c.sum, c.Within))
	status, err := send(terminal.UpdateStep{Offset: int64(sent), Try: &terminal.UpdateTrial{SHA256: c.sum, Within: c.Within}})
	// The new bridge may use its time twice, to connect and to stop; then a bridge must come back.
	for deadline := time.Now().Add(3*c.Within + time.Minute); err != nil || status.Outcome == terminal.OnTrial; {
		if env.Ctx.Err() != nil || time.Now().After(deadline) {
			return terminal.UpdateStatus{Outcome: unknown, Why: "it has reported no outcome, and decides by itself; see `comstar terminals`"}
		}
		time.Sleep(200 * time.Millisecond)
		status, err = send(terminal.UpdateStep{})
	}
	if status.Outcome == "" {
		status.Outcome, status.Why = unsent, "a restart or another update interrupted this one; send it again"
	}
	return status
}

func (c *updateCommand) hint(env *cli.Env, room fleet.Status, news string) {
	c.hinting.Lock()
	defer c.hinting.Unlock()
	env.Hintf("%s: %s", cli.Printable(room.Room), news)
}
