package homeassistant_test

import (
	"context"
	"net/http"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/hatest"
	"comstar/internal/service/driver/homeassistant"
)

func TestContract(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		s := start(t)
		return drivertest.Subject{
			Backend: s.backend(), Load: homeassistant.Load, Service: drivertest.Builtin(t, "home.lights"),
			Method: "set_state", Arguments: `{"room":"Living Room"}`,
			Seen:        func() (n int) { s.locked(func() { n = s.actions })(); return n },
			Unreachable: s.Close, Refusing: s.locked(func() { s.refusing = true }), Silent: s.locked(func() { s.silent = true }),
		}
	})
}

func TestWhatTheRealOnePasses(t *testing.T) { hatest.Contract(t, start(t).URL) }

func TestTokens(t *testing.T) {
	url := "url: " + start(t).URL
	set := func(want string) hatest.Step {
		return hatest.Step{Method: "home.lights set_state", Arguments: `{"room":"Den"}`, Want: want}
	}
	hatest.Run(t, url+"\ntoken_env: HA_USER", set("under rooms"))
	hatest.Run(t, url+"\ntoken_env: HA_USER\nrooms: {den: [light.bed_light]}", set(`{"success":true}`))
	hatest.Run(t, url+"\ntoken_env: HA_UNSET", set("is not set"))
}

func TestOtherPanels(t *testing.T) {
	for _, c := range []struct {
		name            string
		change          func(s *standIn)
		arguments, want string
	}{
		{"a release that answers 500", func(s *standIn) { s.invalid = http.StatusInternalServerError }, `{"code":"9999"}`,
			"DEVICE_ERROR: " + panel + " did not take the command, and is disarmed"},
		{"Alarmo with a door open", func(s *standIn) {
			s.silent, s.records[panel] = true, object{"platform": "alarmo"}
			s.attributes(panel)["open_sensors"] = object{"binary_sensor.door": "open"}
		}, `{"code":"1234"}`, "close binary_sensor.door"},
		{"an exit delay to an untold mode", func(s *standIn) { s.states[panel]["state"] = "arming" }, `{"code":"1234"}`, "already in an exit delay"},
		{"no night mode", func(s *standIn) { s.attributes(panel)["supported_features"] = 3 }, `{"mode":"night"}`, "has no mode night"},
		{"a default code", func(s *standIn) {
			s.records[panel] = object{"options": object{"alarm_control_panel": object{"default_code": "1234"}}}
		}, `{}`, `"state":"arming"`},
		{"a proxy that refuses WebSockets", func(s *standIn) { s.noWebSocket = true }, `{}`, `"state":"arming"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := start(t)
			s.locked(func() { c.change(s) })()
			hatest.Run(t, s.backend(), hatest.Step{Method: "home.security arm", Arguments: c.arguments, Want: c.want})
		})
	}
}

func TestAnAcceptedCallProvesNothing(t *testing.T) {
	for _, c := range [][3]string{
		{"home.lights", "set_state", `{"room":"living_room"}`},
		{"home.thermostat", "set_temperature", `{"room":"living_room","temperature":21.5}`}, // it stays at 21
	} {
		s := start(t)
		service := drivertest.Builtin(t, c[0])
		d := drivertest.Open(t, homeassistant.Load, s.backend(), service)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		polls := 0
		s.locked(func() {
			s.silent = true
			s.polled = func() {
				if polls++; polls == 2 {
					cancel()
				}
			}
		})()
		_, err := d.Do(ctx, drivertest.Request(t, service, c[1], c[2]))
		drivertest.WantLost(t, err)
	}
}
