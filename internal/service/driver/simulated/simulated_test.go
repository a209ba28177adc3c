package simulated_test

import (
	"log/slog"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/simulated"
)

func TestContract(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		var log strings.Builder
		return drivertest.Subject{
			Load: func(section yamlfile.Raw, service driver.Service) driver.Opener {
				open := simulated.Load(section, service)
				return func(driver.Env) (driver.Driver, error) {
					return open(driver.Env{Log: slog.New(slog.NewTextHandler(&log, nil))})
				}
			},
			Backend: "type: simulated", Service: drivertest.Builtin(t, "vehicle.media"), Method: "skip", Arguments: "{}",
			Seen: func() int { return strings.Count(log.String(), "simulated device acted") },
		}
	})
}

func TestWhatIsSetIsRead(t *testing.T) {
	const safe = `{name: safe, version: "1", methods: [
  {name: lock, input: {bolts: {type: int}, pin: {type: string, secret: true}}},
  {name: look, side_effect: false, output: {bolts: {type: int}, pin: {type: string}, ajar: {type: bool, required: true}}}]}`
	for _, c := range [][6]string{
		{"home.lights", "set_state", `{"room":"Back Hall","brightness":40}`, "get_state", `{"room":"back_hall"}`, `{"brightness":40,"state":"on"}`},
		{"home.lights", "set_state", `{"room":"hall"}`, "get_state", `{"room":"den"}`, `{"brightness":0,"state":"off"}`},
		{"home.thermostat", "set_temperature", `{"temperature":18}`, "get_state", `{}`, `{"mode":"heat","target":18,"temperature":18}`},
		{"home.security", "arm", `{"mode":"night"}`, "status", `{}`, `{"state":"armed_night"}`},
		{"vehicle.climate", "set_fan", `{"speed":9,"zone":"passenger"}`, "get_state", `{"zone":"passenger"}`, `{"air_conditioning":false,"fan_speed":9,"temperature":20}`},
		{"vehicle.media", "skip", `{}`, "get_state", `{}`, `{"action":"STOP","track":"Simulated track 2","volume":30}`},
		{"vehicle.navigation", "set_destination", `{"latitude":1,"longitude":2}`, "get_destination", `{}`, `{"latitude":1,"longitude":2}`},
		{"iot.sensor", "list", `{}`, "read", `{"sensor":"humidity"}`, `{"sensor":"humidity","unit":"%","value":45}`},
		{"", "lock", `{"bolts":3,"pin":"1234"}`, "look", `{}`, `{"ajar":false,"bolts":3}`},
	} {
		service := drivertest.Service(t, safe)
		if c[0] != "" {
			service = drivertest.Builtin(t, c[0])
		}
		d := drivertest.Open(t, simulated.Load, "type: simulated", service)
		if _, err := drivertest.Do(t, d, service, c[1], c[2]); err != nil {
			t.Error(err)
		}
		if output, err := drivertest.Do(t, d, service, c[3], c[4]); string(output) != c[5] {
			t.Errorf("%v: got %s, %v", c, output, err)
		}
	}
}
