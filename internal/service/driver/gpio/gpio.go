// Package gpio sets, pulses and reads this board's pins. Every output is off at start and at exit.
package gpio

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"periph.io/x/conn/v3/gpio"

	"comstar/internal/platform/pins"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/home"
)

type board struct {
	plan
	lines map[string]*line
	stop  func()

	claiming sync.WaitGroup
}

func open(p plan, find func(string) (gpio.PinIO, error), env driver.Env) *board {
	closed := make(chan struct{})
	b := &board{plan: p, lines: map[string]*line{}, stop: sync.OnceFunc(func() { close(closed) })}
	for name, setup := range p.pins {
		b.lines[name] = &line{pinSetup: setup, name: name, find: find, turn: semaphore.NewWeighted(1), closed: closed}
	}
	if err := b.Health(context.Background()); err != nil {
		env.Log.Warn("a pin could not be claimed yet", "why", err)
		b.claiming.Go(func() { b.claimLater(closed) })
	}
	return b
}

// claimLater switches outputs off as soon as their chip appears, rather than at the first call.
func (b *board) claimLater(closed <-chan struct{}) {
	for {
		select {
		case <-closed:
			return
		case <-time.After(pins.RetryEvery):
		}
		if b.Health(context.Background()) == nil {
			return
		}
	}
}

func (b *board) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	w, wired := b.methods[request.Method.Name]
	if !wired {
		return b.light(ctx, request)
	}
	l := b.lines[w.Pin]
	switch w.Action {
	case "set":
		value, given := request.Arguments[w.Argument]
		if !given && w.To == "" {
			return nil, tool.Faultf(tool.InvalidParams, "%s is required", w.Argument)
		}
		return success(l.set(ctx, w.To == "on" || value == true || value == "on"))
	case "pulse":
		length, err := w.length(request.Arguments)
		if err != nil {
			return nil, err
		}
		return success(l.pulse(ctx, length))
	}
	return report(l, request.Method, w.Output)
}

func (b *board) light(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	rooms, err := b.meant(request)
	if err != nil {
		return nil, err
	}
	if request.Method.Name == "get_state" {
		lit := slices.IndexFunc(rooms, func(room string) bool {
			on, err := b.lines[b.rooms[room]].read()
			return on || err != nil
		})
		return report(b.lines[b.rooms[rooms[max(lit, 0)]]], request.Method, "state")
	}
	state, brightness := request.Arguments["state"], request.Arguments["brightness"]
	on := state != "off" && state != false && brightness != int64(0) && brightness != 0.0
	var missed []string
	var failure error
	for _, room := range rooms {
		if err := b.lines[b.rooms[room]].set(ctx, on); err != nil {
			missed, failure = append(missed, room), err
		}
	}
	if len(missed) == 0 || len(missed) == len(rooms) {
		return success(failure)
	}
	return json.Marshal(tool.Values{"success": false, "offline": strings.Join(missed, ", ")})
}

// meant returns the keys of the rooms that a request for lights means, at least one.
func (b *board) meant(request driver.Request) ([]string, error) {
	known := slices.Sorted(maps.Keys(b.rooms))
	if home.ForAll(request) {
		return home.Reached(request.Caller, known)
	}
	room, _ := request.Arguments["room"].(string)
	if !slices.Contains(known, caller.RoomKey(room)) {
		return nil, tool.Faultf(tool.InvalidParams, "there are no lights in %.64q; the rooms are %s", room, strings.Join(known, ", "))
	}
	return []string{caller.RoomKey(room)}, nil
}

func report(l *line, method driver.Method, output string) (json.RawMessage, error) {
	on, err := l.read()
	if err != nil {
		return nil, err
	}
	if field, _ := method.Output.Find(output); field.Type == tool.Bool {
		return json.Marshal(tool.Values{output: on})
	}
	return json.Marshal(tool.Values{output: word(on)})
}

func success(err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return json.RawMessage(`{"success":true}`), nil
}

func (b *board) Health(context.Context) error {
	return b.each(func(l *line) error { return l.with(func() error { return nil }) })
}

func (b *board) Close() error {
	b.stop()
	b.claiming.Wait()
	return b.each((*line).rest)
}

func (b *board) each(f func(*line) error) (err error) {
	for _, name := range slices.Sorted(maps.Keys(b.lines)) {
		err = errors.Join(err, f(b.lines[name]))
	}
	return err
}
