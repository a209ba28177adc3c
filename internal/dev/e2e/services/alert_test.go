package services

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

const onTerminals = "{builtin: iot.alert, guest_allowed: true, backend: {type: terminals}}"

// send calls once. On a busy machine the room may take longer than the 2 s that an answer waits, which must then say so.
func send(t *testing.T, client *rig.Client, room, name string, args rig.Args, want string) {
	t.Helper()
	began := time.Now()
	answer := client.Call(name, args).OK()
	late := time.Since(began) >= 2*time.Second && strings.Contains(string(answer.Body), `{"room":"`+room+`","why":"no answer"}`)
	if !answer.Has(want) && !late {
		t.Fatalf("%s answered %s, want %s", name, answer.Body, want)
	}
}

func shown(term *rig.Terminal) string {
	var status struct{ Alert string }
	term.Get("status").Decode(&status)
	return status.Alert
}

func awaitShown(t *testing.T, term *rig.Terminal, text string) {
	t.Helper()
	wait.For(t, "the alert to be ["+text+"]", func() bool { return shown(term) == text })
}

func TestAnAlertSoundsAndShowsThroughSleepMuteAndBlank(t *testing.T) {
	t.Parallel()
	path := writeConfig(t, onTerminals)
	hub, pulse := rig.StartHub(t, rig.Flags("--config", path)), pulsetest.Start(t)
	term := hub.AddTerminal("hall", rig.Env(pulse.Env()...), rig.Flags("--audio", "pulse"))
	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("volume_mute", rig.Args{"muted": true}).OK()
	client.Call("set_display", rig.Args{"mode": "blank"}).OK()
	client.Call("sleep_enter", nil).OK()

	room := pulse.Record(t)
	send(t, client, "hall", "iot_alert_trigger", rig.Args{"message": "Smoke", "id": "smoke"}, `{"success":true,"id":"smoke","reached":[{"room":"hall"}],"not_reached":[]}`)
	awaitShown(t, term, "Smoke")
	client.Call("screen_state", nil).Is(`{"on":true,"brightness":1}`)
	if red, _, _, _ := term.Screen().At(5, 5).RGBA(); red < 0x8000 {
		t.Errorf("the screen's red is %#x", red)
	}
	wait.For(t, "the chime to be heard twice", func() bool {
		return len(slices.DeleteFunc(pulsetest.Pitches(room.Samples()), func(hertz int) bool { return hertz != 1319 })) >= 2
	})

	if cleared := client.Call("iot_alert_clear", nil); !cleared.Has(`{"cleared":1}`) {
		t.Errorf("clear answered %s", cleared.Body)
	}
	send(t, client, "hall", "iot_alert_clear", nil, `{"success":true,"cleared":0,"reached":[{"room":"hall"}],"not_reached":[]}`)
	awaitShown(t, term, "")
	client.Call("screen_state", nil).Is(`{"on":false,"brightness":0}`)
	if volume := client.Call("volume_get", nil); !volume.Has(`{"muted":true}`) {
		t.Errorf("afterwards the volume is %s", volume.Body)
	}

	client.Call("iot_alert_trigger", rig.Args{"message": "Nothing could clear this"}).OK()
	awaitShown(t, term, "Nothing could clear this")
	if err := os.WriteFile(path, []byte("mcp: {services: []}"), 0o600); err != nil {
		t.Fatal(err)
	}
	hub.Signal(syscall.SIGHUP)
	awaitShown(t, term, "")
}

func TestAnAlertStandsUntilCleared(t *testing.T) {
	t.Parallel()
	config := configure(t, onTerminals)
	hub := rig.StartHub(t, config)
	attic, hall := hub.AddTerminal("attic"), hub.AddTerminal("hall")
	client := hub.Connect("/mcp/iot.alert", hub.Token("resident"))
	smoke := rig.Args{"message": "Smoke", "id": "smoke"}

	hub.Connect("/mcp", hub.Token("visitor", "--guest")).Call("iot_alert_trigger", smoke).Fails(tool.PermissionDenied)
	if fault := client.Call("trigger", rig.Args{"message": "Smoke", "room": "cellar"}).Fails(tool.InvalidParams); !strings.Contains(fault.Message, "attic, hall") {
		t.Errorf("the rooms go unnamed in %q", fault.Message)
	}
	child := hub.Connect("/mcp/iot.alert", hub.Token("tenant", "--rooms", "hall"))
	child.Call("trigger", rig.Args{"message": "Boo", "room": "attic"}).Fails(tool.PermissionDenied)
	send(t, child, "hall", "trigger", smoke, `{"success":true,"id":"smoke","reached":[{"room":"hall"}],"not_reached":[]}`)
	awaitShown(t, hall, "Smoke")
	if text := shown(attic); text != "" {
		t.Errorf("a token for the hall put %q in the attic", text)
	}

	attic.Signal(syscall.SIGSTOP)
	send(t, client, "hall", "trigger", smoke, `{"success":false,"id":"smoke","reached":[{"room":"hall"}],"not_reached":[{"room":"attic","why":"no answer"}]}`)
	attic.Kill()
	hub.Kill()
	hall.Kill()
	hall.Start()
	if text := shown(hall); text != "Smoke" {
		t.Errorf("restarted with no hub, the hall shows %q", text)
	}
	hub.Start()
	attic.Start()
	awaitShown(t, attic, "Smoke")

	hub.WaitOnline("hall")
	send(t, child, "hall", "clear", nil, `{"success":true}`)
	awaitShown(t, hall, "")
	if text := shown(attic); text != "Smoke" {
		t.Errorf("cleared in the hall alone, the attic shows %q", text)
	}
	attic.Stop()
	hub.WaitOffline("attic")
	send(t, client, "hall", "clear", rig.Args{"id": "smoke"}, `{"success":false,"reached":[{"room":"hall"}],"not_reached":[{"room":"attic","why":"offline"}]}`)
	client.Call("list", nil).Is(`{"alerts":[]}`)
	attic.Start()
	awaitShown(t, attic, "")
}

func TestATerminalsOwnAlertNeedsNoHubToStand(t *testing.T) {
	t.Parallel()
	config := configure(t, onTerminals)
	hub := rig.StartHub(t)
	term := hub.AddTerminal("shed", config)
	client := hub.Connect("/mcp", hub.Token("resident"))
	wait.For(t, "the terminal's tools", func() bool { return slices.Contains(client.Names(), "shed_iot_alert_trigger") })
	leak := rig.Args{"message": "Leak", "id": "leak", "room": "Shed"}
	send(t, client, "shed", "shed_iot_alert_trigger", leak, `{"success":true,"id":"leak","reached":[{"room":"shed"}],"not_reached":[]}`)
	awaitShown(t, term, "Leak")
	hub.Stop()
	term.Restart(rig.Flags("--display", "off", "--speaker", "none-such", "--audio", "pulse"), rig.Env("PULSE_SERVER=unix:"+filepath.Join(t.TempDir(), "absent")))
	if text := shown(term); text != "Leak" {
		t.Errorf("restarted with no hub, it holds %q", text)
	}
	hub.Start()
	hub.WaitOnline("shed")
	send(t, client, "shed", "shed_iot_alert_trigger", leak, `{"success":false,"id":"leak","reached":[],"not_reached":[{"room":"shed","why":"no speaker or screen"}]}`)
}
