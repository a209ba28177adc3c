package simulated

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/home"
)

// switchLamp keeps the lamp's level while it is off.
func switchLamp(arguments, state tool.Values) {
	if arguments["state"] == "off" || arguments["brightness"] == int64(0) {
		state["state"], state["brightness"] = "off", 0
		return
	}
	state["last level"] = cmp.Or(arguments["brightness"], state["last level"])
	state["state"], state["brightness"] = "on", state["last level"]
}

// inAllRooms answers as the brightest of the caller's rooms. It needs mu.
func (d *device) inAllRooms(request driver.Request) (output json.RawMessage, err error) {
	known := d.rooms
	if len(known) == 0 { // any name works, so these are the rooms so far
		known = slices.Concat(slices.Sorted(maps.Keys(d.states)), request.Caller.Rooms, []string{home.All})
	}
	rooms, err := home.Reached(request.Caller, known)
	if err != nil {
		return nil, err
	}
	brightest := -1
	for _, room := range rooms {
		request.Arguments = maps.Clone(request.Arguments)
		request.Arguments["room"] = room
		answer, err := d.inOneRoom(request)
		if err != nil {
			return nil, err
		}
		var light home.Light
		_ = json.Unmarshal(answer, &light) // a file of the user's own may have other outputs
		if light.Brightness > brightest {
			brightest, output = light.Brightness, answer
		}
	}
	return output, nil
}
