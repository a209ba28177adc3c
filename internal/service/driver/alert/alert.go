// Package alert serves iot.alert. It keeps what stands on disk, and an outlet
// (the terminals, a broker or a web service) makes it known.
package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// Name is the service's.
const Name = "iot.alert"

// A report says where a change has arrived.
type report struct {
	Success    bool    `json:"success"`
	ID         string  `json:"id,omitempty"`
	Cleared    *int    `json:"cleared,omitempty"`
	Dropped    []lost  `json:"dropped,omitempty"`
	Reached    []place `json:"reached,omitzero"`
	NotReached []place `json:"not_reached,omitzero"`
}

// A lost alert was ended to make room for a new one.
type lost struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Room    string `json:"room"`
}

// An outlet makes changes known.
type outlet interface {
	// carry calls commit once, unless it fails first. Its errors are those of driver.Driver.
	carry(ctx context.Context, c change, commit func() error) (report, error)
	health(ctx context.Context) error
	close() error
}

type alerts struct {
	path   string
	log    *slog.Logger
	outlet outlet
	// ids is set if the rooms are terminals'. The stored board names them by id, so that an alert outlasts a rename.
	ids *roomid.Table
	// closed ends the work in the background, and refuses calls.
	closed context.Context
	shut   context.CancelFunc

	resaving sync.WaitGroup

	mu      sync.Mutex
	board   board
	unsaved error // why the disk is behind the board, if it is
}

// opener checks the service's methods, and joins the store to an outlet.
func opener(at yamlfile.At, service driver.Service, open func(*alerts, driver.Env) outlet) driver.Opener {
	for _, m := range service.Methods {
		takes, known := map[string][]string{"trigger": {"message", "room", "id"}, "clear": {"room", "id"}, "list": nil}[m.Name]
		if !known {
			at.Errorf("type", "this backend serves trigger, clear and list of %s, and not %s", Name, m.Name)
			continue
		}
		for _, f := range m.Input {
			if !slices.Contains(takes, f.Name) || (f.Type != tool.String && f.Type != tool.Enum) {
				at.Errorf("type", "this backend cannot use the argument %s of %s, which takes the strings %v", f.Name, m.Name, takes)
			}
		}
	}
	return func(env driver.Env) (driver.Driver, error) {
		a := &alerts{path: filepath.Join(env.Data, storeFile), log: cmp.Or(env.Log, slog.Default())}
		if err := a.load(); err != nil {
			return nil, err
		}
		a.closed, a.shut = context.WithCancel(context.Background())
		a.outlet = open(a, env)
		return a, nil
	}
}

// standing names rooms by key.
func (a *alerts) standing() board { return a.byID().withRooms(a.ids.Key) }

func (a *alerts) byID() board {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.board
}

func (a *alerts) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	if a.closed.Err() != nil {
		return nil, driver.Stopped()
	}
	if _, inRooms := a.outlet.(*terminals); inRooms && request.Caller.Guest {
		return nil, tool.Faultf(tool.PermissionDenied, "a guest may not use the terminals")
	}
	if request.Method.Name == "list" {
		return json.Marshal(struct {
			Alerts board `json:"alerts"`
		}{a.standing().seenBy(request.Caller)})
	}
	c, err := readChange(request)
	if t, inRooms := a.outlet.(*terminals); inRooms && err == nil {
		err = t.locate(&c)
	}
	if err != nil {
		return nil, err
	}
	var done effect
	result, err := a.outlet.carry(ctx, c, func() (err error) {
		done, err = a.commit(c)
		return err
	})
	if err != nil {
		return nil, err
	}
	if c.message == "" {
		result.Cleared = &done.cleared
	} else {
		result.ID = c.id
	}
	for _, e := range done.dropped.seenBy(request.Caller) {
		result.Dropped = append(result.Dropped, lost{e.ID, e.Message, e.Room})
	}
	return json.Marshal(result)
}

// sent commits a change that has gone out, so a failure is no longer a fault.
func sent(commit func() error) (report, error) {
	if err := commit(); err != nil {
		return report{}, fmt.Errorf("it was sent, but could not be stored: %s", err.Error())
	}
	return report{Success: true}, nil
}

// commit takes effect whether or not the disk takes it.
func (a *alerts) commit(c change) (effect, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed.Err() != nil {
		return effect{}, driver.Stopped()
	}
	next, done := c.applyTo(a.board.withRooms(a.ids.Key))
	a.board = next.withRooms(a.ids.ID)
	for _, e := range done.dropped {
		a.log.Warn("too many alerts stand, so the oldest was dropped; clear those that are over", "id", e.ID, "room", e.Room)
	}
	a.save()
	return done, nil
}

func (a *alerts) Health(ctx context.Context) error {
	if a.closed.Err() != nil {
		return driver.Stopped()
	}
	return cmp.Or(a.outlet.health(ctx), a.storeHealth())
}

// Close leaves the alerts standing.
func (a *alerts) Close() error {
	a.mu.Lock()
	a.shut()
	a.mu.Unlock()
	a.resaving.Wait()
	return a.outlet.close()
}
