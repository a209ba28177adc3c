// Package simulated stands in for any service's device. It keeps state in memory, and touches nothing.
package simulated

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/home"
)

const maxRooms = 256

type config struct {
	driver.Section
	Rooms []string `yaml:"rooms"`
}

// Load is a driver.Loader.
func Load(section yamlfile.Raw, service driver.Service) driver.Opener {
	var cfg config
	if !section.Decode(&cfg) {
		return nil
	}
	var rooms []string
	for _, room := range cfg.Rooms {
		rooms = append(rooms, caller.RoomKey(room))
	}
	return func(env driver.Env) (driver.Driver, error) {
		env.Log.Warn("this service is simulated: it touches no device")
		return &device{service: service.Name, rooms: rooms, log: env.Log, states: map[string]tool.Values{}}, nil
	}
}

type device struct {
	service string
	rooms   []string
	log     *slog.Logger

	mu     sync.Mutex
	states map[string]tool.Values // by room; nil once closed
}

func (d *device) Do(_ context.Context, request driver.Request) (json.RawMessage, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.service == home.Lights && home.ForAll(request) {
		return d.inAllRooms(request)
	}
	return d.inOneRoom(request)
}

// inOneRoom needs mu.
func (d *device) inOneRoom(request driver.Request) (json.RawMessage, error) {
	method, arguments := request.Method, request.Arguments
	state, err := d.state(arguments)
	if err != nil {
		return nil, err
	}
	if method.SideEffect {
		for _, field := range method.Input {
			if value, given := arguments[field.Name]; given && !field.Secret {
				state[field.Name] = value
			}
		}
		d.log.Info("a simulated device acted", "method", method.Name)
	}
	if err := behave(d.service+" "+method.Name, arguments, state); err != nil {
		return nil, err
	}
	output := tool.Values{}
	for _, field := range method.Output {
		if value, known := state[field.Name]; known {
			output[field.Name] = value
		} else if field.Required || method.SideEffect && field.Name == "success" {
			output[field.Name] = blank(field)
		}
	}
	return json.Marshal(output)
}

// state is that of the room named, or else of the first room.
func (d *device) state(arguments tool.Values) (tool.Values, error) {
	if d.states == nil {
		return nil, driver.Stopped()
	}
	name, _ := arguments["room"].(string)
	room := caller.RoomKey(name)
	if len(d.rooms) > 0 && room == "" {
		room = d.rooms[0]
	} else if len(d.rooms) > 0 && !slices.Contains(d.rooms, room) {
		return nil, tool.Faultf(tool.InvalidParams, "there is no room %.64q; the simulated rooms are %s", name, strings.Join(d.rooms, ", "))
	}
	if d.states[room] == nil {
		if len(d.states) == maxRooms {
			return nil, tool.Faultf(tool.InvalidParams, "a simulated service holds %d rooms at most", maxRooms)
		}
		d.states[room] = tool.Values{}
		maps.Copy(d.states[room], initial(d.service))
	}
	return d.states[room], nil
}

// blank is a value for an output that nothing has set.
func blank(field tool.Field) any {
	switch {
	case field.Default != nil:
		return field.Default
	case field.Range != nil:
		return field.Range[0]
	case field.Type == tool.Enum:
		return field.Values[0]
	case field.Type == tool.Bool:
		return field.Name == "success"
	case field.Type == tool.String:
		return "simulated"
	case field.Type == tool.List:
		return []tool.Values{}
	}
	return 0
}

func (d *device) Health(context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.states == nil {
		return driver.Stopped()
	}
	return nil
}

func (d *device) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.states = nil
	return nil
}
