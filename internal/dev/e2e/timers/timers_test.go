// Package timers_test sets timers through a real hub, and listens to and looks at a real bridge.
package timers_test

import (
	"image"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

// warm is the share of some rows of the screen that is redder than blue, as timers are and the background is not.
func warm(screen image.Image, from, to float64) float64 {
	size, count, all := screen.Bounds().Size(), 0, 0
	for y := int(from * float64(size.Y)); y < int(to*float64(size.Y)); y += 4 {
		for x := 0; x < size.X; x += 4 {
			if r, _, b, _ := screen.At(x, y).RGBA(); r > b {
				count++
			}
			all++
		}
	}
	return float64(count) / float64(all)
}

func showsRinging(term *rig.Terminal) bool { return warm(term.Screen(), 0.3, 0.9) > 0.7 }

func TestATimerRingsAfterACrashWithTheHubAwayAndTheSpeakerMuted(t *testing.T) {
	t.Parallel()
	pulse, hub := pulsetest.Start(t), rig.StartHub(t)
	term := hub.AddTerminal("kitchen", rig.Env(pulse.Env()...), rig.Flags("--audio", "pulse"))
	client := hub.Connect("/mcp", hub.Token("resident"))
	term.Post("mic", `{"muted":true}`)
	client.Call("volume_mute", rig.Args{"muted": true}).OK()
	client.Call("set_display", rig.Args{"mode": "blank"}).OK()
	room := pulse.Record(t)
	client.Call("timer_set", rig.Args{"seconds": 3, "name": "eggs"}).OK()
	term.Kill()
	hub.Stop()
	term.Start()
	term.Post("sleep", "")

	wait.For(t, "the bell's two notes", func() bool {
		notes := pulsetest.Pitches(room.Samples())
		return slices.Contains(notes, 1175) && slices.Contains(notes, 880)
	})
	wait.For(t, "the screen to show it", func() bool { return showsRinging(term) })

	hub.Start()
	hub.WaitOnline("kitchen")
	var result terminal.TimersCancelled
	client.Call("timer_cancel", nil).OK().Decode(&result)
	if len(result.Cancelled) != 1 || result.Cancelled[0].Name != "eggs" || result.Cancelled[0].State != terminal.StateRinging {
		t.Errorf("it cancelled %+v", result.Cancelled)
	}
	wait.For(t, "a silence longer than the bell's pause", func() bool {
		samples := room.Samples()
		return pulsetest.Peak(samples[max(0, len(samples)-pulsetest.Rate*3/2):]) == 0
	})
	if showsRinging(term) || !client.Call("volume_get", nil).OK().Has(`{"muted":true}`) {
		t.Error("the screen or the mute is not as it was")
	}
}

func TestTheScreenCountsDownAndRings(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	dir := rig.Files(t, map[string]string{"b.yaml": "screen: {width: 480, height: 320}"})
	term := hub.AddTerminal("kitchen", rig.Flags("--config", filepath.Join(dir, "b.yaml")))
	client := hub.Connect("/mcp", hub.Token("resident"))
	client.Call("timer_set", rig.Args{"seconds": 600}).OK()
	if share := warm(term.Screen(), 0.8, 0.95); share < 0.15 || share > 0.5 {
		t.Errorf("the countdown takes %.2f of the bottom of the screen", share)
	}

	var page struct{ Cursor string }
	client.Call("wait_for_event", rig.Args{"timeout_ms": 0}).OK().Decode(&page)
	client.Call("timer_set", rig.Args{"seconds": 1, "name": "tea"}).OK()
	events := client.Call("wait_for_event", rig.Args{"after": page.Cursor}).OK()
	if body := string(events.Body); !strings.Contains(body, "timer_rang") || !strings.Contains(body, "tea") {
		t.Errorf("the events are %s", body)
	}
	wait.For(t, "the screen to ring", func() bool { return showsRinging(term) })
	client.Call("timer_cancel", rig.Args{"name": "rice"}).Fails(tool.InvalidParams)
	term.Stop()
}
