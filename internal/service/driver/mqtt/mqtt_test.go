package mqtt_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/drivertest"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/mqtt"
)

func echo(m broker.Message) broker.Message {
	return broker.Message{Topic: strings.TrimSuffix(m.Topic, "/set"), Payload: m.Payload}
}

func TestContract(t *testing.T) {
	t.Parallel()
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		b := brokertest.Start(t)
		var seen atomic.Int32
		var silent, refusing atomic.Bool
		b.Device("comstar/feeder/feed", func(m broker.Message) broker.Message {
			var request map[string]any
			_ = json.Unmarshal(m.Payload, &request)
			reply := broker.Message{Topic: fmt.Sprint(request["reply_to"]), Payload: []byte(`{"error":"jammed"}`)}
			if refusing.Load() || request["key"] == nil {
				return reply
			}
			if seen.Add(1); silent.Load() {
				return broker.Message{}
			}
			reply.Payload = []byte(`{"output":{}}`)
			return reply
		})
		return drivertest.Subject{
			Backend: "url: " + b.URL, Load: mqtt.Load, Method: "feed", Arguments: "{}",
			Service: drivertest.Service(t, "name: feeder\nversion: '1'\nmethods: [{name: feed}]"),
			Seen:    func() int { return int(seen.Load()) }, Unreachable: b.Stop,
			Refusing: func() { refusing.Store(true) }, Silent: func() { silent.Store(true) },
		}
	})
}

// open returns a function that waits for a call's output or error to hold some text.
func open(t *testing.T, b *brokertest.Broker, name, more string) func(method, arguments, want string) {
	service := drivertest.Builtin(t, name)
	d := drivertest.Open(t, mqtt.Load, "url: "+b.URL+"\n"+more, service)
	return func(method, arguments, want string) {
		t.Helper()
		wait.For(t, method+arguments+" to give "+want, func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			output, err := d.Do(ctx, drivertest.Request(t, service, method, arguments))
			return strings.Contains(fmt.Sprint(string(output), err), want)
		})
	}
}

func TestZigbee(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	b.Retain("zigbee2mqtt/bridge/devices", `[{"friendly_name":"Coordinator","definition":null},
		{"friendly_name":"Living Room","definition":{"exposes":[{"type":"light"}]}},
		{"friendly_name":"shed","definition":{"exposes":[{"type":"light"}]}},
		{"friendly_name":"up/valve","definition":{"exposes":[{"type":"climate","features":[
			{"property":"current_heating_setpoint","unit":"°C","value_min":5,"value_max":30},{"property":"system_mode","values":["off","heat"]}]}]}},
		{"friendly_name":"air","definition":{"exposes":[{"type":"numeric","property":"humidity","unit":"%"}]}}]`)
	b.Retain("zigbee2mqtt/shed/availability", `{"state":"offline"}`)
	b.Retain("zigbee2mqtt/air", `{"humidity":41.5}`)
	b.Device("zigbee2mqtt/+/set", echo)
	b.Device("zigbee2mqtt/up/valve/set", echo)
	b.Device("zigbee2mqtt/Living Room/get", func(broker.Message) broker.Message {
		return broker.Message{Topic: "zigbee2mqtt/Living Room", Payload: []byte(`{"state":"ON","brightness":127}`)}
	})
	lights := open(t, b, "home.lights", "")
	lights("set_state", `{"room":"a/#"}`, "known: Living Room, shed")
	lights("set_state", `{"room":"shed"}`, "says offline")
	lights("set_state", `{"room":"living_room","brightness":30}`, `{"success":true}`)
	lights("get_state", `{"room":"living-room"}`, `{"state":"on","brightness":50}`)
	open(t, b, "home.lights", "rooms: {den: [shed, Living Room]}")("set_state", `{"room":"Den","brightness":0}`, `{"success":false,"offline":"shed"}`)
	open(t, b, "home.lights", "rooms: {den: Living Room}")("set_state", `{"room":"Den"}`, `{"success":true}`)

	heating := open(t, b, "home.thermostat", "")
	heating("set_temperature", `{"temperature":70}`, "takes 5 to 30")
	heating("set_mode", `{"mode":"cool"}`, "[off heat]")
	heating("set_temperature", `{"temperature":20.5}`, `{"success":true}`)
	heating("get_state", `{}`, `{"target":20.5}`)

	sensors := open(t, b, "iot.sensor", "")
	sensors("list", `{}`, `{"sensor":"air/humidity","unit":"%"}`)
	sensors("read", `{"sensor":"air/humidity"}`, `"value":41.5,"unit":"%"}`) // retained, so with no age
	b.Retain("zigbee2mqtt/air", `{"humidity":42}`)
	sensors("read", `{"sensor":"air/humidity"}`, `"value":42,"unit":"%","age_ms":`)
	b.Retain("tank", "7")
	open(t, b, "iot.sensor", "sensors: {tank: {topic: tank, unit: l}}")("read", `{"sensor":"Tank"}`, `"value":7,"unit":"l"}`)
	b.Retain("zigbee2mqtt/bridge/state", "offline")
	lights("set_state", `{"room":"living room"}`, "bridge/state says offline")
}

func TestOnlyAMatchingLiveStateConfirms(t *testing.T) {
	t.Parallel()
	b := brokertest.Start(t)
	b.Retain("zigbee2mqtt/hall", `{"state":"ON","brightness":254}`)
	commands := b.Watch("zigbee2mqtt/hall/set")
	service := drivertest.Builtin(t, "home.lights")
	d := drivertest.Open(t, mqtt.Load, "url: "+b.URL, service)
	_, err := drivertest.Do(t, d, service, "set_state", `{"room":"+"}`)
	drivertest.WantFault(t, err, tool.InvalidParams)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request, ended := drivertest.Request(t, service, "set_state", `{"room":"hall"}`), make(chan error, 1)
	go func() {
		_, err := d.Do(ctx, request)
		ended <- err
	}()
	brokertest.Next(t, commands)
	b.Retain("zigbee2mqtt/hall", `{"state":"OFF"}`)
	b.Retain("zigbee2mqtt/bridge/state", "offline")
	wait.For(t, "both messages to be heard", func() bool { return d.Health(t.Context()) != nil })
	cancel()
	drivertest.WantLost(t, <-ended)
}

func TestMistakes(t *testing.T) {
	const url = "url: tcp://127.0.0.1\n"
	for backend, want := range map[string]string{
		"url: 127.0.0.1:1883":                 "tcp://HOST",
		"url: tcp://u:p@127.0.0.1":            "no credentials",
		url + "base_topic: a/#":               "no +, #",
		url + "rooms: {a b: [x], a_b: [y]}":   "twice",
		url + "rooms:\n  den: x, y":           "takes a list",
		url + "state_topic: alarm":            "means nothing",
		url + "password_env: BROKER_PASSWORD": "needs a username",
	} {
		if _, report := drivertest.Load(mqtt.Load, backend, drivertest.Builtin(t, "home.lights")); !strings.Contains(fmt.Sprint(report.Err()), want) {
			t.Errorf("%s: got %v, want %q", backend, report.Err(), want)
		}
	}
}
