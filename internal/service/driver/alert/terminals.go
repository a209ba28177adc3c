package alert

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

const (
	// patience is how long an answer waits for a terminal that hangs.
	patience = 2 * time.Second
	// retryEvery is how often such a terminal is tried again.
	retryEvery = 3 * time.Second
)

type terminals struct {
	driver.Terminals
	alerts   *alerts
	alone    bool
	posting  sync.Mutex // keeps posts in the order of their commits
	retrying sync.WaitGroup
}

// LoadTerminals is a driver.Loader.
func LoadTerminals(section yamlfile.Raw, service driver.Service) driver.Opener {
	var cfg struct{ driver.Section }
	if !section.Decode(&cfg) {
		return nil
	}
	return opener(cfg.At, service, func(a *alerts, env driver.Env) outlet {
		t := &terminals{Terminals: env.Terminals, alerts: a, alone: env.OnTerminal}
		a.ids = env.RoomIDs
		t.postStanding()
		if !t.alone {
			t.retrying.Go(t.retry)
		}
		return t
	})
}

func (t *terminals) retry() {
	for closed := t.alerts.closed; closed.Err() == nil; {
		t.deliver(closed, t.BehindOnAlerts(), false)
		wakeup.Sleep(closed, retryEvery)
	}
}

// locate refuses a room that has no terminal. A terminal by itself stores its
// alerts for all rooms, so that they outlast a change of its room's name.
func (t *terminals) locate(c *change) error {
	known := slices.DeleteFunc(t.Keys(), func(room string) bool { return !c.request.Caller.Reaches(room) })
	exists := func(room string) bool {
		orphaned := func(e entry) bool { return c.message == "" && e.Room == room }
		return room == caller.AllRooms || slices.Contains(known, room) || slices.ContainsFunc(t.alerts.standing(), orphaned)
	}
	if !slices.ContainsFunc(c.rooms, exists) {
		slices.Sort(known)
		return tool.Faultf(tool.InvalidParams, "there is no terminal in %s; room takes %s",
			strings.Join(c.rooms, " or "), strings.Join(append(known, caller.AllRooms), ", "))
	}
	if t.alone {
		c.rooms = []string{caller.AllRooms}
	}
	return nil
}

func (t *terminals) post(commit func() error) error {
	t.posting.Lock()
	defer t.posting.Unlock()
	if err := commit(); err != nil {
		return err
	}
	t.postStanding()
	return nil
}

func (t *terminals) postStanding() {
	standing := t.alerts.byID()
	t.PostAlerts(func(room string) []terminal.Alert { return standing.in(t.alerts.ids.ID(room)) })
}

func (t *terminals) carry(ctx context.Context, c change, commit func() error) (report, error) {
	if err := t.post(commit); err != nil {
		return report{}, err
	}
	rooms := slices.DeleteFunc(t.Keys(), func(room string) bool { return c.rooms[0] != caller.AllRooms && !slices.Contains(c.rooms, room) })
	result := t.deliver(ctx, rooms, c.message != "")
	result.Success = len(result.NotReached) == 0 && (len(result.Reached) > 0 || c.message == "")
	return result, nil
}

// deliver tells all the rooms at once.
func (t *terminals) deliver(ctx context.Context, rooms []string, needsDevice bool) report {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	slices.Sort(rooms)
	places := make([]place, len(rooms))
	var sending sync.WaitGroup
	for i, room := range rooms {
		sending.Go(func() {
			places[i].Room = room
			devices, err := t.DeliverAlerts(ctx, room)
			switch fault, certain := errors.AsType[*tool.Fault](err); {
			case certain && fault.Code == tool.Unavailable:
				places[i].Why = "offline"
			case certain:
				places[i].Why = fault.Message
			case err != nil:
				places[i].Why = "no answer"
			case needsDevice && !devices.Screen && !devices.Speaker:
				places[i].Why = "no speaker or screen"
			}
		})
	}
	sending.Wait()
	result := report{Reached: []place{}, NotReached: []place{}}
	for _, p := range places {
		if p.Why == "" {
			result.Reached = append(result.Reached, p)
		} else {
			result.NotReached = append(result.NotReached, p)
		}
	}
	return result
}

// health sends each terminal what it should already have, and so changes nothing.
func (t *terminals) health(ctx context.Context) error {
	result := t.deliver(ctx, t.Keys(), true)
	var problems []string
	for _, p := range result.NotReached {
		problems = append(problems, p.Room+": "+p.Why)
	}
	if len(problems) > 0 {
		return tool.Faultf(tool.Unavailable, "an alert would not reach every room (%s)", strings.Join(problems, "; "))
	} else if len(result.Reached) == 0 {
		return tool.Faultf(tool.Unavailable, "no terminal is paired").WithHint("run `comstar invite ROOM`")
	}
	return nil
}

func (t *terminals) close() error {
	t.retrying.Wait()
	return nil
}
