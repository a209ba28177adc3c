//go:build interop

package homeassistant

import (
	"encoding/json"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/hatest"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestHomeAssistant(t *testing.T) {
	peer.Meet(t, "Home Assistant Core", version)
	installed := peer.PyPI(t, python, pins()...)
	if !rig.Isolated(t) {
		return
	}
	ha := start(t, installed)
	t.Setenv("HA_TOKEN", ha.token)
	t.Run("the driver", func(t *testing.T) { hatest.Contract(t, address) })
	t.Run("a hub that adds it", func(t *testing.T) { asBackend(t, ha) })
	t.Run("discovery", func(t *testing.T) { discovers(t, ha) })
	t.Run("its MCP client", func(t *testing.T) { asClient(t, ha) })
}

func addedHub(t *testing.T, ha *core) *rig.Hub {
	hub := rig.StartHub(t)
	hub.Answer(ha.token+"\n", "add", "home-assistant", address, "--alarm", "alarm_control_panel.house").OK()
	return hub
}

func asBackend(t *testing.T, ha *core) {
	hub := addedHub(t, ha)
	child := hub.Connect("/mcp", hub.Token("child", "--rooms", "kitchen,attic"))
	ha.post(t, "services/light/turn_off", object{"entity_id": "all"}, new(any))
	child.Call("home_lights_set_state", rig.Args{"room": "all", "state": "on"}).Is(`{"success":true}`)
	for light, want := range map[string]string{"living_room_rgbww_lights": "on", "office_rgbw_lights": "off", "bed_light": "off"} {
		if got := ha.state("light." + light); got != want {
			t.Errorf("after all of the kitchen's token, %s is %s", light, got)
		}
	}
	parent := hub.Connect("/mcp", hub.Token("parent"))
	parent.Call("home_thermostat_set_temperature", rig.Args{"room": "Living Room", "temperature": 20}).Is(`{"success":true}`)
	parent.Call("home_security_arm", rig.Args{"code": "1234", "mode": "home"}).Is(`{"success":true,"state":"arming"}`)
	parent.Call("home_security_arm", rig.Args{"code": "1234"}).Fails(tool.DeviceError)
	parent.Call("home_security_disarm", rig.Args{"code": "1234"}).Is(`{"success":true,"state":"disarmed"}`)
	parent.Call("iot_sensor_list", nil).OK()
	parent.Call("iot_sensor_read", rig.Args{"sensor": "binary_sensor.movement_backyard"}).OK()
}

func discovers(t *testing.T, ha *core) {
	mosquitto := brokertest.Start(t)
	host, port, _ := net.SplitHostPort(mosquitto.Address)
	ha.addIntegration(t, "mqtt", object{
		"broker": host, "port": json.Number(port), "other_settings": object{"set_client_cert": false, "set_ca_cert": "off"},
	})
	dir := rig.Files(t, map[string]string{"agent.yaml": "mqtt: {url: " + mosquitto.URL + "}"})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	terminal := hub.AddTerminal("Küche")
	terminal.Post("volume", `{"percent":40}`).Want(200)

	var entities []string // by domain, then by name
	shows := func(want string) {
		t.Helper()
		var states []string
		if !wait.Until(func() bool {
			ha.post(t, "template", object{"template": "{{ area_entities('Küche') | sort | tojson }}"}, &entities)
			states = nil
			for _, id := range entities {
				if !strings.HasPrefix(id, "notify.") { // whose state is the time of its last message
					states = append(states, ha.state(id))
				}
			}
			return strings.Join(states, " ") == want
		}) {
			t.Fatalf("%v are %v, want %s", entities, states, want)
		}
	}
	shows("on off 40 clock off off")
	announce, volume, display, mute, sleep := entities[2], entities[3], entities[4], entities[5], entities[6]
	ha.post(t, "services/notify/send_message", object{"entity_id": announce, "message": "The washing is done."}, new(any))
	hub.WaitLog(`user=mqtt .*tool=speak room=küche outcome=ok`)
	ha.post(t, "services/number/set_value", object{"entity_id": volume, "value": 70}, new(any))
	shows("on off 70 clock off off")
	ha.post(t, "services/switch/turn_on", object{"entity_id": mute}, new(any))
	ha.post(t, "services/select/select_option", object{"entity_id": display, "option": "avatar"}, new(any))
	ha.post(t, "services/switch/turn_on", object{"entity_id": sleep}, new(any))
	shows("on off 70 avatar on on")
	if !terminal.Get("volume").Has(`{"percent":70,"muted":true}`) || !terminal.Get("sleep").Has(`{"sleeping":true}`) {
		t.Error("the terminal is not as Home Assistant shows it")
	}
	terminal.Stop()
	shows("off on unavailable unavailable unavailable unavailable")
	var cause []string
	ha.post(t, "template", object{"template": "{{ state_attr('" + entities[1] + "', 'problems') | map(attribute='cause') | list | tojson }}"}, &cause)
	if ofHub := ha.state("binary_sensor.comstar_hub_problem"); ofHub != "off" || !slices.Equal(cause, []string{"offline"}) {
		t.Errorf("the hub's sensor is %s, and the room's problems are %v", ofHub, cause)
	}
	hub.Kill()
	shows("unavailable unavailable unavailable unavailable unavailable unavailable")
	hub.Start()
	hub.Run("unpair", "Küche").OK()
	shows("")
}

func asClient(t *testing.T, ha *core) {
	hub := addedHub(t, ha)
	terminal := hub.AddTerminal("hall")
	ha.addIntegration(t, "mcp", object{"url": hub.Run("connect", "home-assistant").OK()})

	var listed []string
	ha.post(t, "probe/tools", object{}, &listed)
	for _, name := range hub.Connect("/mcp", hub.Token("resident")).Names() {
		if !slices.Contains(listed, "comstar__"+name) {
			t.Errorf("Home Assistant lacks %s; it has %v", name, listed)
		}
	}
	t.Logf("it lists %d tools", len(listed))
	for _, c := range []struct {
		tool      string
		arguments object
		fails     bool
		want      string
	}{
		{"volume_set", object{"room": "hall", "percent": 35}, false, `"percent":35`},
		{"volume_set", object{"room": "attic", "percent": 35}, true, "INVALID_PARAMS"},
		{"screenshot", object{}, false, `"mimeType":"image/`},
		{"home_lights_set_state", object{"room": "study", "state": "on"}, false, `"success":true`},
	} {
		var result object
		ha.post(t, "probe/tools", object{"tool": "comstar__" + c.tool, "arguments": c.arguments}, &result)
		if text, _ := json.Marshal(result); result["error"] != c.fails || !strings.Contains(string(text), c.want) {
			t.Errorf("%v: got %.500s", c, text)
		}
	}
	if !terminal.Get("volume").Has(`{"percent":35}`) {
		t.Error("the call did not reach the terminal")
	}
}
