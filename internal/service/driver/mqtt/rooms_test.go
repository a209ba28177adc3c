package mqtt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/mqtt"
)

// A house answers each command with only what it set, as Zigbee2MQTT does with cache_state off.
type house struct {
	*brokertest.Broker
	t    *testing.T
	sent chan string
}

func newHouse(t *testing.T, groups string) house {
	h := house{brokertest.Start(t), t, make(chan string, 100)}
	device := func(name, more string, exposes ...string) string {
		return fmt.Sprintf(`{"friendly_name":%q%s,"definition":{"exposes":[%s]}}`, name, more, strings.Join(exposes, ","))
	}
	h.Retain("zigbee2mqtt/bridge/devices", "["+strings.Join([]string{
		device("bulb", "", exposed("light", "", onOff("", 7), number("brightness", "", 7, 0, 254, 0))),
		device("spare", `,"disabled":true`, exposed("light", "", onOff("", 7))),
		device("freezer", "", exposed("switch", "", onOff("", 7))),
		device("wall", "", exposed("switch", "left", onOff("left", 3)), exposed("switch", "right", onOff("right", 3))),
		device("tap", "", feature("binary", "state", "", 7, `,"value_on":"OPEN","value_off":"CLOSE"`)),
		device("door", "", exposed("lock", "", feature("binary", "state", "", 7, `,"value_on":"LOCK","value_off":"UNLOCK"`))),
		device("pump", "", exposed("climate", "", feature("enum", "system_mode", "", 7, `,"values":["heat","cool"]`),
			number("occupied_heating_setpoint", "", 7, 7, 28, 0.5), number("occupied_cooling_setpoint", "", 7, 16, 32, 0.5))),
	}, ",")+"]")
	h.Retain("zigbee2mqtt/bridge/groups", groups)
	h.Device("zigbee2mqtt/+/set", func(m broker.Message) broker.Message {
		h.sent <- strings.Split(m.Topic, "/")[1] + string(m.Payload)
		return echo(m)
	})
	return h
}

// open returns a function that makes one call. It wants some text in the output or the error, and exactly these commands.
func (h house) open(name, more string) func(method, arguments, want string, commands ...string) {
	service := drivertest.Builtin(h.t, name)
	h.Retain("zigbee2mqtt/bridge/state", "online")
	d := drivertest.Open(h.t, mqtt.Load, "url: "+h.URL+"\n"+more, service)
	wait.For(h.t, "the lists to be read", func() bool { return d.Health(h.t.Context()) == nil })
	h.Retain("zigbee2mqtt/bridge/state", "offline") // live, so it comes after all that was retained
	wait.For(h.t, "offline to be heard", func() bool { return d.Health(h.t.Context()) != nil })
	h.Retain("zigbee2mqtt/bridge/state", "online")
	wait.For(h.t, "online to be heard", func() bool { return d.Health(h.t.Context()) == nil })
	return func(method, arguments, want string, commands ...string) {
		h.t.Helper()
		output, err := drivertest.Do(h.t, d, service, method, arguments)
		var sent []string
		for len(h.sent) > 0 {
			sent = append(sent, <-h.sent)
		}
		if !strings.Contains(fmt.Sprint(string(output), err), want) || !slices.Equal(sent, commands) {
			h.t.Errorf("%s%s gave %s, %v and sent %v; want %s and %v", method, arguments, output, err, sent, want, commands)
		}
	}
}

const done = `{"success":true}`

func TestRoomsOfGangs(t *testing.T) {
	t.Parallel()
	h := newHouse(t, "[]")
	lights := h.open("home.lights", "rooms: {hall: wall/left, stairs: wall, garden: tap, porch: door, attic: wall/middle}")
	lights("get_state", `{"room":"hall"}`, "wall/left cannot be asked")
	lights("set_state", `{"room":"hall","state":"off"}`, done, `wall{"state_left":"OFF"}`)
	lights("get_state", `{"room":"stairs"}`, "wall/right cannot be asked")
	lights("set_state", `{"room":"stairs","brightness":50}`, done, `wall{"state_left":"ON"}`, `wall{"state_right":"ON"}`)
	lights("get_state", `{"room":"hall"}`, `{"state":"on"}`) // though the last report was of the other gang
	lights("set_state", `{"room":"garden","state":"off"}`, done, `tap{"state":"CLOSE"}`)
	lights("set_state", `{"room":"porch","state":"off"}`, "door has nothing that home.lights can use")
	lights("set_state", `{"room":"attic"}`, "[wall/left wall/right]")
}

func TestAllLights(t *testing.T) {
	t.Parallel()
	const off = `{"room":"All","state":"off"}`
	h := newHouse(t, `[{"friendly_name":"upstairs","members":[{}]}]`)
	lights := h.open("home.lights", "")
	lights("set_state", off, done, `bulb{"state":"OFF"}`) // and not the freezer
	h.open("home.lights", "rooms: {hall: [wall/left, bulb], stairs: wall}")("set_state", off, done,
		`wall{"state_left":"OFF"}`, `bulb{"state":"OFF"}`, `wall{"state_right":"OFF"}`)
	newHouse(t, `[{"friendly_name":"all","members":[{}]}]`).open("home.lights", "")("set_state", off, done, `all{"state":"OFF"}`)
}

func TestGroups(t *testing.T) {
	t.Parallel()
	lights := newHouse(t, `[{"friendly_name":"upstairs","members":[{}]},{"friendly_name":"new","members":[]}]`).open("home.lights", "")
	lights("set_state", `{"room":"upstairs","brightness":50}`, done, `upstairs{"state":"ON","brightness":127}`)
	lights("get_state", `{"room":"upstairs"}`, `{"state":"on","brightness":50}`)
	lights("set_state", `{"room":"new"}`, "new has nothing")
}

func TestTheModeIsAskedForWhenItChoosesTheSetpoint(t *testing.T) {
	t.Parallel()
	h := newHouse(t, "[]")
	h.Device("zigbee2mqtt/pump/get", func(broker.Message) broker.Message {
		return broker.Message{Topic: "zigbee2mqtt/pump", Payload: []byte(`{"system_mode":"cool"}`)}
	})
	h.open("home.thermostat", "")("set_temperature", `{"temperature":29.9}`, done, `pump{"occupied_cooling_setpoint":30}`)
}

func TestHealthNeedsZigbee2MQTT(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		service, more string
		needs         bool
	}{
		{"home.lights", "", true},
		{"home.thermostat", "", true},
		{"iot.sensor", "", true},
		{"iot.sensor", "sensors: {air: {topic: zigbee2mqtt/air}}", true},
		{"iot.sensor", "sensors: {tank: {topic: tank}}", false},
	} {
		t.Run(c.service, func(t *testing.T) {
			t.Parallel()
			b := brokertest.Start(t)
			b.Retain("zigbee2mqtt/bridge/state", `{"state":"online"}`)
			d := drivertest.Open(t, mqtt.Load, "url: "+b.URL+"\n"+c.more, drivertest.Builtin(t, c.service))
			wait.For(t, "health", func() bool { return d.Health(t.Context()) == nil })
			b.Restart() // with nothing behind it
			var err error
			wait.For(t, "a new connection", func() bool {
				err = d.Health(t.Context())
				return !strings.Contains(fmt.Sprint(err), "cannot reach")
			})
			if c.needs {
				drivertest.WantFault(t, err, tool.Unavailable)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}
