package simulated

import (
	"cmp"
	"fmt"
	"maps"

	"comstar/internal/protocol/tool"
)

// initial is a built-in's state at start.
func initial(service string) tool.Values {
	return map[string]tool.Values{
		"home.lights":     {"state": "off", "brightness": 0, "last level": 100},
		"home.thermostat": {"temperature": 20, "target": 20, "mode": "heat"},
		"home.security":   {"state": "disarmed"},
		"vehicle.climate": {
			"driver temperature": 20, "passenger temperature": 20, "driver fan": 0, "passenger fan": 0, "air_conditioning": false,
		},
		"vehicle.media": {"action": "STOP", "volume": 30, "number": 1, "track": track(1)},
	}[service]
}

func track(number int) string { return fmt.Sprint("Simulated track ", number) }

// behave does what a built-in's method does beyond remembering its arguments.
func behave(method string, arguments, state tool.Values) error {
	word := func(name, fallback string) string {
		text, _ := arguments[name].(string)
		return cmp.Or(text, fallback)
	}
	zone := word("zone", "driver")
	switch method {
	case "home.lights set_state":
		switchLamp(arguments, state)
	case "home.thermostat set_temperature":
		state["target"] = arguments["temperature"]
	case "home.security arm":
		state["state"] = "armed_" + word("mode", "away")
	case "home.security disarm":
		state["state"] = "disarmed"
	case "vehicle.climate set_temperature":
		state[zone+" temperature"] = arguments["temperature"]
	case "vehicle.climate set_fan":
		state[zone+" fan"] = arguments["speed"]
	case "vehicle.climate set_air_conditioning":
		state["air_conditioning"] = arguments["active"]
	case "vehicle.climate get_state":
		state["temperature"], state["fan_speed"] = state[zone+" temperature"], state[zone+" fan"]
	case "vehicle.media play":
		state["action"] = "PLAY"
	case "vehicle.media stop":
		state["action"] = "STOP"
	case "vehicle.media skip":
		number, _ := state["number"].(int)
		if arguments["direction"] == "backward" {
			number = max(1, number-1)
		} else {
			number++
		}
		state["number"], state["track"] = number, track(number)
	case "iot.sensor list":
		state["sensors"] = sensors()
	case "iot.sensor read":
		for _, sensor := range sensors() {
			if sensor["sensor"] == arguments["sensor"] {
				maps.Copy(state, sensor)
				state["value"] = map[any]float64{"°C": 21.5, "%": 45}[sensor["unit"]]
				return nil
			}
		}
		return tool.Faultf(tool.InvalidParams, "the simulated sensors are temperature and humidity")
	}
	return nil
}

func sensors() []tool.Values {
	return []tool.Values{
		{"sensor": "temperature", "description": "simulated", "unit": "°C"},
		{"sensor": "humidity", "description": "simulated", "unit": "%"},
	}
}
