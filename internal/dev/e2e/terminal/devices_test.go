package terminal_test

import (
	"image"
	"slices"
	"testing"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/tool"
)

func onPulse(pulse *pulsetest.Rig) []rig.Option {
	return []rig.Option{rig.Env(pulse.Env()...), rig.Flags("--audio", "pulse", "--speaker", "spk", "--mic", "mic")}
}

// hear plays a tone, and returns what the room heard by the time the call answered.
func hear(t *testing.T, pulse *pulsetest.Rig, client *rig.Client, tone, want string) []int16 {
	t.Helper()
	recording := pulse.Record(t)
	client.Call("play_tone", rig.Args{"tone": tone}).Is(want)
	return recording.Stop()
}

func hearAck(t *testing.T, pulse *pulsetest.Rig, client *rig.Client) (peak float64) {
	t.Helper()
	return pulsetest.Peak(hear(t, pulse, client, "ack", `{"ok":true,"tone":"ack"}`))
}

func TestTheRoomHearsEachToneAtTheVolumeSet(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"pulse", "alsa"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			pulse := pulsetest.Start(t)
			_, _, client := kitchen(t, rig.Env(pulse.Env()...), rig.Flags("--audio", backend))
			client.Call("volume_set", rig.Args{"percent": 80}).OK()
			for tone, want := range map[string][]int{"ack": {659, 988}, "error": {440, 349}, "attention": {784, 1047, 1319}} {
				if got := pulsetest.Pitches(hear(t, pulse, client, tone, `{"ok":true,"tone":"`+tone+`"}`)); !slices.Equal(got, want) {
					t.Errorf("%s sounds as %v Hz, want %v", tone, got, want)
				}
			}
			loud := hearAck(t, pulse, client)
			client.Call("volume_set", rig.Args{"percent": 20}).OK()
			quiet := hearAck(t, pulse, client)
			if t.Logf("the peak is %.4f at 80%% and %.4f at 20%%", loud, quiet); quiet == 0 || quiet > loud/2 {
				t.Error("20% should be heard, and much quieter")
			}
			client.Call("volume_mute", rig.Args{"muted": true}).OK()
			if peak := pulsetest.Peak(hear(t, pulse, client, "ack", `{"ok":true,"tone":"ack","muted":true}`)); peak != 0 {
				t.Errorf("a muted speaker peaks at %.4f", peak)
			}
			client.Call("volume_mute", rig.Args{"muted": false}).Is(`{"ok":true,"percent":20,"muted":false}`)
			wantLevel(t, "unmuting", hearAck(t, pulse, client), quiet)
		})
	}
}

func wantLevel(t *testing.T, after string, got, want float64) {
	t.Helper()
	if want == 0 || got < want/2 || got > want*2 {
		t.Errorf("after %s the peak is %.4f; before, it was %.4f", after, got, want)
	}
}

func TestDevicesAreUnpluggedAndPluggedBack(t *testing.T) {
	t.Parallel()
	pulse := pulsetest.Start(t)
	_, _, client := kitchen(t, onPulse(pulse)...)
	client.Call("volume_set", rig.Args{"percent": 30}).OK()
	before := hearAck(t, pulse, client)
	until(t, client, "mic_status", `{"deviceOk":true}`)

	pulse.UnplugMic(t)
	pulse.UnplugSpeaker(t)
	until(t, client, "mic_status", `{"deviceOk":false}`)
	client.Call("play_tone", rig.Args{"tone": "ack"}).Fails(tool.DeviceError)

	pulse.PlugSpeaker(t)
	pulse.PlugMic(t)
	recording := pulse.Record(t)
	wait.For(t, "a tone to play", func() bool { return client.Call("play_tone", rig.Args{"tone": "ack"}).Succeeded() })
	wantLevel(t, "plugging back", pulsetest.Peak(recording.Stop()), before)
	until(t, client, "mic_status", `{"deviceOk":true}`)
}

func TestAMutedMicrophoneIsClosed(t *testing.T) {
	t.Parallel()
	pulse := pulsetest.Start(t)
	_, term, client := kitchen(t, onPulse(pulse)...)
	until(t, client, "mic_status", `{"muted":false,"deviceOk":true}`)
	if open := pulse.CaptureStreams(t); open != 1 {
		t.Fatalf("%d streams are open on a live microphone", open)
	}
	term.Post("mic", `{"muted":true}`).Want(200)
	wait.For(t, "the microphone to close", func() bool { return pulse.CaptureStreams(t) == 0 })
	until(t, client, "mic_status", `{"muted":true}`)
	term.Post("mic", `{"muted":false}`).Want(200)
	until(t, client, "mic_status", `{"muted":false,"deviceOk":true}`)
}

func TestSettingsSurviveACrash(t *testing.T) {
	t.Parallel()
	pulse := pulsetest.Start(t)
	_, term, client := kitchen(t, onPulse(pulse)...)
	client.Call("volume_set", rig.Args{"percent": 20}).OK()
	client.Call("set_display", rig.Args{"mode": "blank"}).OK()
	term.Post("mic", `{"muted":true}`).Want(200)
	before := hearAck(t, pulse, client)

	term.Kill()
	pulse.StopServer(t)
	pulse.StartServer(t) // at 100%, as after a reboot
	recording := pulse.Record(t)
	term.Start()
	until(t, client, "mic_status", `{"muted":true}`)
	client.Call("play_tone", rig.Args{"tone": "ack"}).OK()
	wantLevel(t, "the restart", pulsetest.Peak(recording.Stop()), before)
	client.Call("screen_state", nil).Is(`{"on":false,"brightness":0}`)
	if open := pulse.CaptureStreams(t); open != 0 {
		t.Errorf("%d streams are open on a muted microphone", open)
	}

	client.Call("volume_mute", rig.Args{"muted": true}).OK()
	term.Restart()
	until(t, client, "volume_get", `{"percent":20,"muted":true}`)
}

func TestATerminalWithNoDevicesSaysSo(t *testing.T) {
	t.Parallel()
	_, _, client := kitchen(t, rig.Flags("--audio", "off", "--display", "off"))
	client.Call("play_tone", rig.Args{"tone": "ack"}).Fails(tool.DeviceError)
	client.Call("volume_set", rig.Args{"percent": 10}).Fails(tool.DeviceError)
	client.Call("set_display", rig.Args{"mode": "clock"}).Fails(tool.DeviceError)
	client.Call("mic_status", nil).Is(`{"muted":false,"deviceOk":false,"lastWakeAgoMs":null}`)
}

// difference is the share of pixels that plainly differ.
func difference(a, b image.Image) float64 {
	var differing, all float64
	for y := 0; y < a.Bounds().Dy(); y += 4 {
		for x := 0; x < a.Bounds().Dx(); x += 4 {
			_, ga, _, _ := a.At(x, y).RGBA()
			_, gb, _, _ := b.At(x, y).RGBA()
			if all++; max(ga, gb)-min(ga, gb) > 0x4000 {
				differing++
			}
		}
	}
	return differing / all
}

func TestPixelsDifferByMode(t *testing.T) {
	t.Parallel()
	_, term, client := kitchen(t, rig.FullScreen())
	show := func(mode string) { client.Call("set_display", rig.Args{"mode": mode}).OK() }
	show("blank")
	if lit := difference(term.Screen(), image.Black); lit != 0 {
		t.Errorf("%.1f%% of a blank screen is lit", 100*lit)
	}
	show("clock")
	clock := term.Screen()
	if lit := difference(clock, image.Black); lit < 0.01 {
		t.Errorf("only %.1f%% of the clock is lit", 100*lit)
	}
	show("avatar")
	wait.For(t, "the avatar to open its eyes", func() bool {
		avatar := term.Screen()
		return difference(avatar, image.Black) > 0.02 && difference(avatar, clock) > 0.04
	})

	var awake, asleep struct {
		On         bool
		Brightness float64
	}
	client.Call("screen_state", nil).OK().Decode(&awake)
	client.Call("sleep_enter", nil).OK()
	client.Call("screen_state", nil).OK().Decode(&asleep)
	if !awake.On || !asleep.On || asleep.Brightness >= awake.Brightness {
		t.Errorf("the screen is %+v awake and %+v asleep", awake, asleep)
	}
}
