package terminal_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// wantSettings takes each as NAME=VALUE from WHERE, with the device in use after a colon.
func wantSettings(t *testing.T, hub *rig.Hub, want ...string) {
	t.Helper()
	var settings []terminal.Setting
	hub.Run("room", "show", "Kitchen", "--json").JSON(&settings)
	var got []string
	for _, s := range settings {
		got = append(got, strings.TrimSuffix(s.Name+"="+s.Value+" from "+s.From+": "+s.Using, ": "))
	}
	for _, one := range want {
		if !slices.Contains(got, one) {
			t.Errorf("the settings are %q, want %q", got, one)
		}
	}
}

func withSecondDevices(t *testing.T) *pulsetest.Rig {
	pulse := pulsetest.Start(t)
	pulse.Pactl(t, "load-module", "module-null-sink", "sink_name=shelf", "norewinds=1", "sink_properties=device.description=Shelf")
	pulse.Pactl(t, "load-module", "module-null-sink", "sink_name=deskfeed", "norewinds=1")
	pulse.Pactl(t, "load-module", "module-remap-source", "source_name=desk", "master=deskfeed.monitor", "source_properties=device.description=Desk")
	return pulse
}

func TestSettingsFromTheHubApplyLastAndAreUndone(t *testing.T) {
	t.Parallel()
	pulse := withSecondDevices(t)
	hub, term, client := kitchen(t, onPulse(pulse)...)
	set := func(words ...string) rig.Output {
		return hub.Run(append([]string{"room", "set", "kitchen"}, words...)...)
	}
	var devices []terminal.Device
	hub.Run("room", "devices", "kitchen", "--json").JSON(&devices)
	if !slices.Contains(devices, terminal.Device{Kind: "speaker", ID: "spk", Name: "Speaker", InUse: true}) ||
		!slices.Contains(devices, terminal.Device{Kind: "microphone", ID: "desk", Name: "Desk"}) {
		t.Errorf("the devices are %+v", devices)
	}

	set("speaker=shelf", "microphone=desk", "wake_word=Hey Jarvis", "rotation=90", "brightness=40%", "time_zone=Asia/Kathmandu").OK()
	changed := []string{"speaker=shelf from hub: Shelf", "microphone=desk from hub: Desk", "wake_word=hey jarvis from hub", "rotation=90 from hub"}
	wantSettings(t, hub, changed...)
	old, shelf := pulse.Record(t), pulse.RecordSink(t, "shelf")
	hub.Run("room", "test-sound", "kitchen").OK()
	if before, now := pulsetest.Peak(old.Stop()), pulsetest.Pitches(shelf.Stop()); before != 0 || !slices.Contains(now, 1319) {
		t.Errorf("the old speaker peaks at %.3f, and the new one played %v", before, now)
	}
	client.Call("screen_state", nil).Is(`{"on":true,"brightness":0.4}`)
	var alarm terminal.Timer
	if client.Call("timer_set", rig.Args{"at": "07:30"}).OK().Decode(&alarm); !strings.HasSuffix(alarm.Due, "07:30:00+05:45") {
		t.Errorf("the alarm is due at %q", alarm.Due)
	}

	set("speaker=attic", "brightness=90%").Fails(1, `no speaker matches "attic"`)
	set("speaker=spk", "wake_word=zzyzxq").Fails(1, "the change was undone")
	set("volume=3").Fails(1, "the settings are speaker, microphone")
	pulse.Pactl(t, "suspend-sink", "spk", "1") // it is listed, and takes no sound
	set("speaker=spk").Fails(1, "the change was undone")
	changed = append(changed, "brightness=40% from hub")
	wantSettings(t, hub, changed...)

	var changing sync.WaitGroup // the power goes while one device is changed and the next is being tried
	pulse.Pactl(t, "suspend-sink", "spk", "0")
	pulse.Pactl(t, "suspend-sink", "micfeed", "1")
	logged := len(term.Log())
	changing.Go(func() { set("speaker=spk", "microphone=mic") })
	wait.For(t, "the speaker is changed", func() bool { return strings.Contains(term.Log()[logged:], `"speaker ready" name=Speaker`) })
	term.Kill()
	changing.Wait()
	hub.WaitOffline("kitchen")
	set("rotation=0").Fails(1, "offline")
	term.Start()
	hub.WaitOnline("kitchen")
	wantSettings(t, hub, changed...)

	pulse.Pactl(t, "suspend-sink", "micfeed", "0")
	hub.Run("room", "reset", "kitchen", "microphone").OK()
	wait.For(t, "the new wake word is ready", func() bool { return strings.Contains(string(term.Get("status").Body), `"wake_word":{"ok":true}`) })
	pulse.Feed(t, pulsetest.Speech(t, "rms", "hey jarvis"))
	wait.For(t, "the wake word", func() bool { return !term.Get("mic").Has(`{"lastWakeAgoMs":null}`) })
	hub.Run("room", "reset", "kitchen", "--all").OK()
	wantSettings(t, hub, "speaker=spk from file: Speaker", "wake_word=okay nabu from file", "rotation=0 from file", "time_zone=auto from file")
	hub.WaitLog(`audit=settings by=socket room=kitchen .*ResetAll:true.* outcome=ok`)
}

func TestNothingRemoteLiftsTheMicrophonesMute(t *testing.T) {
	t.Parallel()
	pulse := withSecondDevices(t)
	hub, term, client := kitchen(t, onPulse(pulse)...)
	hub.Run("room", "set", "kitchen", "wake_word=off", "microphone=Microphone").OK()
	cue := pulse.Record(t)
	pulse.Pactl(t, "load-module", "module-sine", "sink=micfeed", "frequency=440")
	fields := strings.Fields(hub.Run("room", "mic-level", "kitchen", "--for", "600ms").OK())
	if decibels, _ := strconv.Atoi(fields[len(fields)-3]); math.Abs(float64(decibels)+9) > 3 || pulsetest.Peak(cue.Stop()) == 0 {
		t.Errorf("a sine at half of full scale measures %v, and wants a tone first", fields)
	}

	term.Post("mic", `{"muted":true}`).Want(200)
	stillMuted := func(after string) {
		t.Helper()
		if !term.Get("mic").Has(`{"muted":true,"deviceOk":false}`) || pulse.CaptureStreams(t) != 0 {
			t.Fatalf("after %s, the microphone is %s", after, term.Get("mic").Body)
		}
	}
	hub.Run("room", "mic-level", "kitchen").Fails(1, "only someone at the terminal")
	hub.Run("room", "set", "kitchen", "microphone=desk").Fails(1, "only someone at the terminal")
	hub.Run("room", "reset", "kitchen", "--all").Fails(1, "only someone at the terminal")
	hub.Run("room", "set", "kitchen", "speaker=shelf", "wake_word=alexa").OK()
	hub.Run("room", "reset", "kitchen", "wake_word", "speaker", "brightness").OK()
	hub.Run("room", "test-sound", "kitchen").OK()
	stillMuted("the operator's commands")
	// Home Assistant and the console reach a terminal only through these tools and those commands.
	client.Call("volume_mute", rig.Args{"muted": false}).OK()
	client.Call("sleep_enter", nil).OK()
	client.Call("sleep_exit", nil).OK()
	client.Call("screen_set", rig.Args{"brightness": 0.5}).OK()
	client.Call("listen", nil).Fails(tool.DeviceError)
	stillMuted("the tools")
	term.Restart()
	stillMuted("a restart")
}
