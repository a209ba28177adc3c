// Package alert serves iot.alert. It keeps what stands on disk, and an outlet
// (the terminals, a broker or a web service) makes it known.
package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"comstar/internal/driver"
	"comstar/internal/jsonfile"
	"comstar/internal/tool"
	"comstar/internal/yamlfile"
)

// Name is the service's.
const Name = "iot.alert"

const storeFile, storeFormat = "alerts.json", 1

// A report says where a change has arrived.
type report struct {
	Success    bool    `json:"success"`
	ID         string  `json:"id,omitempty"`
	Cleared    *int    `json:"cleared,omitempty"`
	Reached    []place `json:"reached,omitzero"`
	NotReached []place `json:"not_reached,omitzero"`
}

// An outlet makes changes known.
type outlet interface {
	// carry calls commit once, unless it fails first. Its errors are those of driver.Driver.
	carry(ctx context.Context, c change, commit func() error) (report, error)
	health(ctx context.Context) error
	close() error
}

type stored struct {
	jsonfile.Format
	Alerts board `json:"alerts"`
}

type alerts struct {
	path   string
	outlet outlet
	// closed ends the work in the background, and refuses calls.
	closed context.Context
	shut   context.CancelFunc

	mu    sync.Mutex
	board board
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
		a := &alerts{path: filepath.Join(env.Data, storeFile)}
		var record stored
		if err := jsonfile.Load(a.path, storeFormat, &record); err != nil {
			return nil, err
		}
		a.board = record.Alerts
		a.closed, a.shut = context.WithCancel(context.Background())
		a.outlet = open(a, env)
		return a, nil
	}
}

func (a *alerts) standing() board {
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
	if err == nil {
		_, _, err = c.applyTo(a.standing()) // so that nothing is sent which would then be refused
	}
	if err != nil {
		return nil, err
	}
	var cleared int
	result, err := a.outlet.carry(ctx, c, func() (err error) {
		cleared, err = a.commit(c)
		return err
	})
	if err != nil {
		return nil, err
	}
	if c.message == "" {
		result.Cleared = &cleared
	} else {
		result.ID = c.id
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

func (a *alerts) commit(c change) (cleared int, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed.Err() != nil {
		return 0, driver.Stopped()
	}
	next, cleared, err := c.applyTo(a.board)
	if err != nil {
		return 0, err
	}
	if err := jsonfile.Save(a.path, stored{jsonfile.Format{Version: storeFormat}, next}); err != nil {
		return 0, tool.Faultf(tool.Unavailable, "%s", err).WithHint("check the disk")
	}
	a.board = next
	return cleared, nil
}

func (a *alerts) Health(ctx context.Context) error {
	if a.closed.Err() != nil {
		return driver.Stopped()
	}
	return a.outlet.health(ctx)
}

// Close leaves the alerts standing.
func (a *alerts) Close() error {
	a.mu.Lock()
	a.shut()
	a.mu.Unlock()
	return a.outlet.close()
}
