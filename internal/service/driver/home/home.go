// Package home is the household built-ins as the home_assistant and mqtt drivers both see them.
// A driver provides Devices, and Do serves the methods.
package home

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

// The services.
const (
	Lights      = "home.lights"
	Thermostats = "home.thermostat"
	Security    = "home.security"
	Sensors     = "iot.sensor"
)

// Methods lists a service's methods, or nothing if it is not one of the four.
func Methods(service string) []string {
	return map[string][]string{
		Lights:      {"set_state", "get_state"},
		Thermostats: {"set_temperature", "set_mode", "get_state"},
		Security:    {"arm", "disarm", "status"},
		Sensors:     {"list", "read"},
	}[service]
}

// CheckMethods reports each method that Do does not serve.
func CheckMethods(at yamlfile.At, service driver.Service) {
	known := Methods(service.Name)
	for _, m := range service.Methods {
		if !slices.Contains(known, m.Name) {
			at.Errorf("type", "this backend cannot serve %s of %s; it has %s", m.Name, service.Name, strings.Join(known, ", "))
		}
	}
}

// Devices keep the promises of driver.Driver's Do.
type Devices interface {
	// SetLight and SetThermostat name the devices that they left out for being offline. The room of lights may be All.
	SetLight(ctx context.Context, room string, want Light) (offline []string, err error)
	Light(ctx context.Context, room string) (Light, error)
	// SetThermostat gets either a Target or a Mode. Its room, and Thermostat's, may be empty.
	SetThermostat(ctx context.Context, room string, want Thermostat) (offline []string, err error)
	Thermostat(ctx context.Context, room string) (Thermostat, error)
	SetAlarm(ctx context.Context, order Order) (state string, err error)
	Alarm(ctx context.Context) (state string, err error)
	Sensors(ctx context.Context) ([]Sensor, error)
	Read(ctx context.Context, sensor string) (Reading, error)
}

type arguments struct {
	Room, State, Mode, Code, Sensor string
	Brightness, Temperature         *float64
}

type outcome struct {
	Success bool   `json:"success,omitempty"`
	State   string `json:"state,omitempty"`
}

// coverage is a success only if the whole room was set.
func coverage(offline []string, err error) (any, error) {
	return struct {
		Success bool   `json:"success"`
		Offline string `json:"offline,omitempty"`
	}{len(offline) == 0, strings.Join(offline, ", ")}, err
}

// Do serves one method of a service that has passed CheckMethods.
func Do(ctx context.Context, devices Devices, service string, request driver.Request) (json.RawMessage, error) {
	var in arguments
	if data, err := json.Marshal(request.Arguments); err != nil || json.Unmarshal(data, &in) != nil {
		return nil, tool.Faultf(tool.InvalidParams, "an argument's type differs from the built-in %s", service).
			WithHint("fix the service's file")
	}
	if service == Lights && ForAll(request) {
		devices = everyRoom{devices, request.Caller.Rooms}
	}
	output, err := in.serve(ctx, devices, service, request.Method.Name)
	if err != nil {
		return nil, err
	}
	return json.Marshal(output)
}

func (in arguments) serve(ctx context.Context, devices Devices, service, method string) (any, error) {
	done := outcome{Success: true}
	var err error
	switch {
	case method == "set_state":
		want, err := in.light()
		if err != nil {
			return nil, err
		}
		return coverage(devices.SetLight(ctx, in.Room, want))
	case method == "get_state" && service == Lights:
		return devices.Light(ctx, in.Room)
	case method == "get_state":
		return devices.Thermostat(ctx, in.Room)
	case method == "set_temperature" && in.Temperature != nil:
		return coverage(devices.SetThermostat(ctx, in.Room, Thermostat{Target: in.Temperature}))
	case method == "set_mode" && in.Mode != "":
		return coverage(devices.SetThermostat(ctx, in.Room, Thermostat{Mode: in.Mode}))
	case method == "arm" && slices.Contains([]string{"", "away", "home", "night"}, in.Mode):
		done.State, err = devices.SetAlarm(ctx, Order{"arm_" + cmp.Or(in.Mode, "away"), in.Code})
		return done, err
	case method == "disarm":
		done.State, err = devices.SetAlarm(ctx, Order{"disarm", in.Code})
		return done, err
	case method == "status":
		state, err := devices.Alarm(ctx)
		return outcome{State: state}, err
	case method == "list":
		sensors, err := devices.Sensors(ctx)
		return map[string][]Sensor{"sensors": append([]Sensor{}, sensors...)}, err
	case method == "read":
		return devices.Read(ctx, in.Sensor)
	}
	return nil, tool.Faultf(tool.InvalidParams, "%s needs the arguments that it has in the built-in %s", method, service)
}
