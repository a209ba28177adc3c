package zigbeetest

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/mqtt"
)

// Counts are of exposes, of which a model may have several.
type Counts struct {
	Models                        int // with any of the next three
	Lights, Switches, Thermostats int // that were set and read back
	Unaskable                     int // of those: by their exposes, or for want of a converter

	Settings   int // "switches" such as a valve's window_detection, which were never touched
	Twins      int // with the property of another, and checked as that one
	NoSetpoint int // thermostats that refused every temperature
	NoMode     int // and every mode

	// Unrouted are the models that were sent what they expose, but have no converter for it: a fault of the definition.
	Unrouted []string
}

// Check works every light, switch and thermostat of the definitions through the driver and a real broker.
func Check(t *testing.T, definitions []Definition) (counts Counts) {
	for network := range slices.Chunk(definitions, 500) {
		t.Run(network[0].Model, func(t *testing.T) {
			b := brokertest.Start(t)
			devices := play(t, b, network)
			lights, heating := open(t, b, "home.lights"), open(t, b, "home.thermostat")
			b.Retain("zigbee2mqtt/bridge/state", `{"state":"online"}`) // after the list, so a healthy driver has that
			for _, s := range []service{lights, heating} {
				wait.For(t, "the driver to be healthy", func() bool { return s.driver.Health(t.Context()) == nil })
			}
			for _, d := range devices {
				before := counts.Lights + counts.Switches + counts.Thermostats
				checkLights(trial{t, lights, d, d.name}, &counts)
				checkThermostats(trial{t, heating, d, d.name}, &counts)
				if counts.Lights+counts.Switches+counts.Thermostats > before {
					counts.Models++
				}
				if d.unrouted {
					counts.Unrouted = append(counts.Unrouted, d.Model)
				}
			}
		})
	}
	return counts
}

type service struct {
	driver.Service
	driver driver.Driver
}

func open(t *testing.T, b *brokertest.Broker, name string) service {
	builtin := drivertest.Builtin(t, name)
	d := drivertest.Open(t, mqtt.Load, "url: "+b.URL, builtin)
	wait.For(t, "a connection", func() bool { // which a refused room shows without any wait for the bridge
		_, err := drivertest.Do(t, d, builtin, "get_state", `{"room":"#"}`)
		return tool.AsFault(err, tool.Unavailable).Code == tool.InvalidParams
	})
	return service{builtin, d}
}

type values = map[string]any

// A trial calls one service about one device, or one endpoint of it.
type trial struct {
	*testing.T
	service service
	device  *device
	room    string
}

func (t trial) at(e expose) trial {
	if e.Endpoint != "" {
		t.room += "/" + e.Endpoint
	}
	return t
}

func (t trial) call(method string, arguments values) (output values, err error) {
	all := values{"room": t.room}
	maps.Copy(all, arguments)
	raw, err := drivertest.Do(t, t.service.driver, t.service.Service, method, string(encode(t.T, all)))
	if err != nil {
		return nil, err
	}
	return output, json.Unmarshal(raw, &output)
}

// sets wants a call to succeed, and to set exactly these properties.
func (t trial) sets(method string, arguments, want values) {
	t.Helper()
	output, err := t.call(method, arguments)
	if set, _ := t.device.look(); output["success"] != true || !maps.Equal(set, want) {
		t.Errorf("%s, %s: %s %v gave %v, %v and set %v; want %v", t.device.Model, t.room, method, arguments, output, err, set, want)
	}
}

func (t trial) reads(want values) {
	t.Helper()
	output, err := t.call("get_state", nil)
	if set, _ := t.device.look(); !maps.Equal(output, want) || len(set) > 0 {
		t.Errorf("%s, %s: get_state gave %v, %v and set %v; want %v", t.device.Model, t.room, output, err, set, want)
	}
}

// refuses wants a fault, with nothing sent.
func (t trial) refuses(method string, arguments values, code tool.Code) {
	t.Helper()
	output, err := t.call(method, arguments)
	if set, asked := t.device.look(); err == nil || tool.AsFault(err, tool.Unknown).Code != code || len(set)+asked > 0 {
		t.Errorf("%s, %s: %s %v gave %v, %v and set %v; want %s", t.device.Model, t.room, method, arguments, output, err, set, code)
	}
}
