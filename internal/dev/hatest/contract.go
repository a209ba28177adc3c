// Package hatest is the test that the home_assistant driver passes on the real Home Assistant, and on its stand-in.
package hatest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/homeassistant"
)

// A Step is a call of "SERVICE METHOD", and part of its output or of "CODE: error".
type Step struct{ Method, Arguments, Want string }

// Run makes the calls through a backend section.
func Run(t *testing.T, backend string, steps ...Step) {
	t.Helper()
	for _, step := range steps {
		name, method, _ := strings.Cut(step.Method, " ")
		service := drivertest.Builtin(t, name)
		output, err := drivertest.Do(t, drivertest.Open(t, homeassistant.Load, backend, service), service, method, step.Arguments)
		got := fmt.Sprint(string(output), err)
		if fault, ok := errors.AsType[*tool.Fault](err); ok {
			got = fmt.Sprint(fault.Code, ": ", err)
		}
		if !strings.Contains(got, step.Want) || strings.Contains(got, "9999") {
			t.Errorf("%s %s gave %s, want %s", step.Method, step.Arguments, got, step.Want)
		}
	}
}

// Contract needs the house of internal/dev/e2e/interop/homeassistant/testdata, and an administrator's token in $HA_TOKEN.
func Contract(t *testing.T, url string) {
	const ok, set, get = `{"success":true}`, "home.lights set_state", "home.lights get_state"
	const heat, mode, climate = "home.thermostat set_temperature", "home.thermostat set_mode", "home.thermostat get_state"
	backend := "token_env: HA_TOKEN\nurl: " + url
	Run(t, backend, []Step{
		{get, `{"room":"living_room"}`, `{"state":"off"}`}, // its hidden light and its status LED are on
		{set, `{"room":"Living Room","brightness":40}`, ok},
		{set, `{"room":"lounge","state":"off"}`, ok}, // an alias
		{set, `{"room":"living-room","state":"on"}`, ok},
		{get, `{"room":"living_room"}`, `{"state":"on","brightness":40}`},
		{set, `{"room":"kitchen","state":"off"}`, ok},
		{get, `{"room":"study"}`, `"state":"on"`}, // its id is kitchen
		{set, `{"room":"shed"}`, `{"success":false,"offline":"light.dead"}`},
		{set, `{"room":"{{ 1 }}"}`, "known: Kitchen, Living Room, Shed, Study"},
		{set, `{"room":"all","state":"off"}`, `{"success":false,"offline":"light.dead"}`},
		{get, `{"room":"all"}`, `{"state":"off"}`},

		{heat, `{"room":"living_room","temperature":19.5}`, ok},
		{mode, `{"room":"living_room","mode":"heat"}`, ok},
		{climate, `{"room":"living_room"}`, `{"temperature":22,"target":19.5,"mode":"heat"}`},
		{heat, `{"room":"living_room","temperature":70}`, "INVALID_PARAMS: climate.hvac takes 7 to 35"},
		{mode, `{"room":"living_room","mode":"heat_cool"}`, "INVALID_PARAMS: the modes of climate.hvac are [off heat cool"},
		{heat, `{"room":"kitchen","temperature":20}`, "INVALID_PARAMS: climate.ecobee takes no single target"},
		{heat, `{"room":"shed","temperature":21.5}`, ok},
		{climate, `{"room":"shed"}`, `"target":22,`},
		{heat, `{"room":"shed","temperature":21.5}`, ok},

		{"home.security arm", `{}`, "INVALID_PARAMS: alarm_control_panel.house needs a code"},
		{"home.security arm", `{"code":"9999"}`, "DEVICE_ERROR"},
		{"home.security arm", `{"code":"1234","mode":"home"}`, `{"success":true,"state":"arming"}`},
		{"home.security arm", `{"code":"1234","mode":"home"}`, `{"success":true,"state":"arming"}`},
		{"home.security arm", `{"code":"1234"}`, "DEVICE_ERROR: the alarm is already in an exit delay, which leads to armed_home"},
		{"home.security disarm", `{"code":"9999"}`, "DEVICE_ERROR"},
		{"home.security disarm", `{"code":"1234"}`, `{"success":true,"state":"disarmed"}`},
		{"home.security status", `{}`, `{"state":"disarmed"}`},

		{"iot.sensor list", `{}`, `{"sensor":"sensor.outside_temperature","description":"Outside Temperature","unit":"°C"}`},
		{"iot.sensor read", `{"sensor":"sensor.outside_temperature"}`, `"value":15.6,"unit":"°C","age_ms":`},
		{"iot.sensor read", `{"sensor":"sensor.new"}`, "UNAVAILABLE: Home Assistant has sensor.new as unknown"},
	}...)
	Run(t, backend+"\nrooms: {hidden: light.ceiling_lights, led: light.kitchen_lights, dead: light.dead}", []Step{
		{get, `{"room":"hidden"}`, `"state":"on"`},
		{get, `{"room":"led"}`, `"state":"on"`},
		{set, `{"room":"dead"}`, "UNAVAILABLE: Home Assistant has light.dead as unavailable"},
		{set, `{"room":"all","state":"off"}`, `"offline":"light.dead"`},
		{get, `{"room":"led"}`, `"state":"off"`},
	}...)
}
