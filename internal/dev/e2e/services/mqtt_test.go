package services

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
	"comstar/internal/protocol/tool"
)

func hubOnBroker(t *testing.T, mosquitto *brokertest.Broker) *rig.Hub {
	entries := fmt.Sprintf("{path: services/home_lights.yaml, backend: %s}, {builtin: home.security, backend: %[1]s}", "{type: mqtt, url: "+mosquitto.URL+"}")
	return rig.StartHub(t, configure(t, entries, "services/home_lights.yaml", "skills/lights_control.yaml"))
}

func TestASkillSwitchesALight(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	commands := mosquitto.Watch("zigbee2mqtt/+/set")
	mosquitto.Device("zigbee2mqtt/kitchen/set", func(m broker.Message) broker.Message {
		return broker.Message{Topic: "zigbee2mqtt/kitchen", Payload: m.Payload}
	})
	told := func(want string) {
		t.Helper()
		if got := string(brokertest.Next(t, commands).Payload); got != want {
			t.Fatalf("the light was told %s, want %s", got, want)
		}
	}
	hub := hubOnBroker(t, mosquitto)
	hub.Run("skill", "run", "lights_control", "room=kitchen", "action=on").OK()
	told(`{"state":"ON"}`)

	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("skill_lights_control", rig.Args{"room": "Kitchen", "action": "off"}).Is(`{"success":true}`)
	told(`{"state":"OFF"}`)
	client.Call("home_lights_set_state", rig.Args{"room": "kitchen", "brightness": 50}).Is(`{"success":true}`)
	told(`{"state":"ON","brightness":127}`)

	mosquitto.Stop()
	hub.Run("services").OK() // its health check finds the broker gone
	client.Call("home_lights_set_state", rig.Args{"room": "kitchen"}).Fails(tool.Unavailable)
}

func TestOneGangOnceZigbee2MQTTRuns(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	hub := rig.StartHub(t, configure(t, "{builtin: home.lights, backend: {type: mqtt, url: "+mosquitto.URL+"}}"))
	const complaint = "Zigbee2MQTT has not said online"
	if report := hub.Run("doctor").Stdout; !strings.Contains(report, complaint) {
		t.Errorf("with only a broker, the doctor said:\n%s", report)
	}
	mosquitto.Retain("zigbee2mqtt/bridge/devices", `[{"friendly_name":"Hall","definition":{"exposes":[
		{"type":"switch","endpoint":"l1","features":[{"name":"state","property":"state_l1","access":3}]},
		{"type":"switch","endpoint":"l2","features":[{"name":"state","property":"state_l2","access":3}]}]}}]`)
	mosquitto.Retain("zigbee2mqtt/bridge/state", `{"state":"online"}`)
	mosquitto.Device("zigbee2mqtt/Hall/set", func(m broker.Message) broker.Message {
		return broker.Message{Topic: "zigbee2mqtt/Hall", Payload: m.Payload}
	})
	wait.For(t, "the bridge to be heard", func() bool { return !strings.Contains(hub.Run("services").OK(), complaint) })
	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("home_lights_set_state", rig.Args{"room": "hall/l2", "state": "on"}).Is(`{"success":true}`)
	client.Call("home_lights_get_state", rig.Args{"room": "hall/l2"}).Is(`{"state":"on"}`)
	client.Call("home_lights_get_state", rig.Args{"room": "hall/l1"}).Fails(tool.Unavailable)
}

func TestTheAlarmCodeIsKeptNowhere(t *testing.T) {
	t.Parallel()
	const code = "7391-5086"
	mosquitto := brokertest.Start(t)
	states := map[string]string{
		`{"action":"ARM_AWAY","code":"` + code + `"}`: "armed_away",
		`{"action":"DISARM","code":"` + code + `"}`:   "disarmed",
	}
	mosquitto.Device("home/alarm/set", func(m broker.Message) broker.Message {
		return broker.Message{Topic: "home/alarm", Payload: []byte(states[string(m.Payload)]), Retained: true}
	})
	hub := hubOnBroker(t, mosquitto)
	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("home_security_arm", rig.Args{"code": code}).Is(`{"success":true,"state":"armed_away"}`)
	client.Call("home_security_status", nil).Is(`{"state":"armed_away"}`)
	client.Call("home_security_disarm", rig.Args{"code": code, "idempotency_key": "k"}).Is(`{"success":true,"state":"disarmed"}`)
	mosquitto.Stop()
	hub.Run("services").OK() // its health check finds the broker gone
	fault := client.Call("home_security_disarm", rig.Args{"code": code}).Fails(tool.Unavailable)

	if said := fault.Error() + hub.Run("operations").OK() + hub.Log(); strings.Contains(said, code) || !strings.Contains(said, "disarm") {
		t.Errorf("want the calls without their code in:\n%s", said)
	}
	hub.Kill()
	journalled := false
	err := filepath.WalkDir(hub.Data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if journalled = journalled || bytes.Contains(data, []byte("disarm")); bytes.Contains(data, []byte(code)) {
			t.Errorf("%s holds the code", path)
		}
		return err
	})
	if err != nil || !journalled {
		t.Errorf("found no journal to search: %v", err)
	}
}
