package homeassistant

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/linktest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	terminalAway = "unavailable unavailable unavailable unavailable OFF"
	hubAway      = "unavailable unavailable unavailable unavailable unavailable"
	fresh        = "40 OFF clock OFF ON"
)

// start returns a hub, and a function that reloads it with another agent.yaml.
func start(t *testing.T, config string) (hub *rig.Hub, reload func(string)) {
	file := filepath.Join(rig.Files(t, map[string]string{"agent.yaml": config}), "agent.yaml")
	hub = rig.StartHub(t, rig.Flags("--config", file))
	return hub, func(config string) {
		t.Helper()
		if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		hub.Run("reload").OK()
	}
}

func section(url string) string { return fmt.Sprintf("mqtt:\n  url: %s\n", url) }

func add(hub *rig.Hub, room string, options ...rig.Option) *rig.Terminal {
	terminal := hub.AddTerminal(room, options...)
	terminal.Post("volume", `{"percent":40}`).Want(200)
	return terminal
}

func TestHomeAssistantDrivesAndFollowsATerminal(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	ha := listen(t, mosquitto, "homeassistant")
	hub, _ := start(t, section(mosquitto.URL))
	kitchen := add(hub, "Küche")
	hub.AddTerminal("客厅", rig.Flags("--audio", "off"))
	ha.shows("Küche", fresh)
	ha.shows("客厅", "unavailable unavailable clock OFF ON")
	online := ha.entities("Küche")["Online"].StateTopic
	told := ha.count(online)

	ha.set("Küche", "Volume", "70")
	ha.set("Küche", "Volume", "0")
	ha.set("Küche", "Mute", "ON") // a volume after it would unmute
	ha.set("Küche", "Display mode", "avatar")
	ha.set("Küche", "Sleep", "ON")
	ha.shows("Küche", "0 ON avatar ON ON")
	if !kitchen.Get("volume").Has(`{"percent":0,"muted":true}`) || !kitchen.Get("sleep").Has(`{"sleeping":true}`) {
		t.Error("the terminal is not as Home Assistant shows it")
	}
	hub.WaitLog(`msg=call user=mqtt token=mqtt:küche provider=client.terminal tool=sleep_enter room=küche outcome=ok`)

	ha.set("客厅", "Volume", "10")
	hub.WaitLog(`a command from MQTT failed" room=客厅 tool=volume_set`)
	ha.shows("客厅", "unavailable unavailable clock OFF ON")
	for range 20 {
		ha.set("Küche", "Volume", "101")
	}
	ha.set("Küche", "Sleep", "OFF")
	ha.shows("Küche", "0 ON avatar OFF ON")
	if lines := strings.Count(hub.Log(), "volume takes a number from 0 to 100"); lines == 0 || lines > 10 {
		t.Errorf("20 bad commands left %d lines", lines)
	}

	hub.Connect("/mcp", hub.Token("resident")).Call("set_display", rig.Args{"room": "küche", "mode": "blank"}).OK()
	kitchen.Post("volume", `{"percent":25}`).Want(200)
	ha.shows("Küche", "25 OFF blank OFF ON")
	hub.Run("call", "show", "room=küche", "text=Dinner", "seconds=600").OK()
	ha.set("Küche", "Volume", "26")
	ha.shows("Küche", "26 OFF blank OFF ON")
	if again := ha.count(online) - told; again != 0 {
		t.Errorf("a state that never changed was sent %d more times", again)
	}

	kitchen.Stop()
	ha.shows("Küche", terminalAway)
	kitchen.Start()
	ha.shows("Küche", "26 OFF blank OFF ON")
}

func TestTheDevicesOutlastEveryRestart(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	ha := listen(t, mosquitto, "homeassistant")
	hub, _ := start(t, section(mosquitto.URL))
	add(hub, "hall")
	ha.shows("hall", fresh)
	volume := ha.entities("hall")["Volume"]

	ha.forget()
	ha.say("homeassistant/status", "online")
	ha.shows("hall", fresh)

	mosquitto.Stop()
	ha.forget()
	mosquitto.Restart()
	ha = listen(t, mosquitto, "homeassistant")
	ha.shows("hall", fresh)

	status := volume.Availability[0].Topic
	told := ha.count(status)
	ha.say(status, "offline") // as a late will of the last connection does
	wait.For(t, "the hub to deny it", func() bool { return ha.count(status) >= told+2 })
	ha.shows("hall", fresh)

	hub.Kill()
	ha.shows("hall", hubAway)
	mosquitto.Retain(volume.CommandTopic, "99")
	hub.Start()
	ha.shows("hall", fresh)
	ha.set("hall", "Sleep", "ON") // it would wait behind the retained command
	ha.shows("hall", "40 OFF clock ON ON")
	if id := ha.entities("hall")["Volume"].UniqueID; id != volume.UniqueID {
		t.Errorf("the id went from %s to %s", volume.UniqueID, id)
	}
	hub.Stop()
	ha.shows("hall", hubAway)
}

func TestUnpairingLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	path, err := linktest.Listen(mosquitto.Address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(path.Close)
	ha := listen(t, mosquitto, "homeassistant")
	hub, _ := start(t, section("tcp://"+path.Addr()))
	wait.For(t, "the hub's status and sensor", func() bool { return len(stored(t, mosquitto)) == 4 })
	other, _ := start(t, section(mosquitto.URL))
	add(other, "Attic").Stop()
	ha.shows("Attic", terminalAway)
	before := stored(t, mosquitto)
	for _, room := range []string{"attic", "cellar"} {
		add(hub, room)
		ha.shows(room, fresh)
	}

	state := ha.entities("attic")["Online"].StateTopic
	told := ha.count(state)
	hub.Run("unpair", "attic").OK()
	ha.shows("attic", "")
	ha.say("homeassistant/status", "online")
	wait.For(t, "the removal to be repeated", func() bool { return ha.count(state) >= told+2 })
	path.Stall()
	path.Cut()
	hub.Run("unpair", "cellar").OK()
	hub.Kill()
	path.Cut()
	path.Resume()
	ha.shows("cellar", hubAway)
	hub.Start()
	ha.shows("cellar", "")
	wait.For(t, "the broker to retain what it did before", func() bool { return slices.Equal(stored(t, mosquitto), before) })
	ha.shows("Attic", terminalAway)
}

func TestReloadTurnsItOnMovesItAndWithdrawsIt(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	ha, moved := listen(t, mosquitto, "homeassistant"), listen(t, mosquitto, "home/ha")
	hub, reload := start(t, fmt.Sprintf("mcp: {services: [{builtin: home.security, backend: {type: mqtt, url: %q}}]}", mosquitto.URL))
	add(hub, "hall")
	if topics := stored(t, mosquitto); len(topics) > 0 {
		t.Fatalf("a service's broker got %v", topics)
	}
	reload(section(mosquitto.URL))
	ha.shows("hall", fresh)

	const connected = "connected to the MQTT broker"
	connections := strings.Count(hub.Log(), connected)
	reload("# the same\n" + section(mosquitto.URL))
	ha.set("hall", "Volume", "41")
	ha.shows("hall", "41 OFF clock OFF ON")
	if strings.Count(hub.Log(), connected) != connections {
		t.Error("an unchanged section made a new connection")
	}

	reload(section(mosquitto.URL) + "  discovery_prefix: home/ha\n")
	ha.shows("hall", "")
	moved.shows("hall", "41 OFF clock OFF ON")
	reload("slow: []")
	hub.WaitLog(`(?s)withdrew the terminals.*withdrew the terminals`)
	moved.shows("hall", "")
	if topics := stored(t, mosquitto); len(topics) > 0 {
		t.Errorf("the broker still has %v", topics)
	}
}
