// Package media listens to PulseAudio while a real hub and terminal play files and radio.
package media

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/mediatest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

const music, message = 220, 880 // hertz

type kitchen struct {
	t        *testing.T
	server   string
	pulse    *pulsetest.Rig
	hub      *rig.Hub
	terminal *rig.Terminal
	client   *rig.Client
}

func start(t *testing.T, config string, options ...rig.Option) kitchen {
	k := kitchen{t: t, pulse: pulsetest.Start(t), server: mediatest.Serve(t, map[string]http.HandlerFunc{
		"/radio": mediatest.Shoutcast(
			mediatest.Tone(t, "a.mp3", music, 2, "-ar", "16000", "-write_xing", "0", "-id3v2_version", "0"),
			append([]string{"First"}, slices.Repeat([]string{"Second"}, 100)...)...),
		"/message": mediatest.File("audio/mpeg", mediatest.Tone(t, "b.mp3", message, 0.6, "-ar", "22050")),
	})}
	dir := rig.Files(t, map[string]string{"agent.yaml": fmt.Sprintf("fetch: {allow: [%q]}\nmedia: {stations: {Jazz: %s/radio}}\n%s",
		strings.TrimPrefix(k.server, "http://"), k.server, config)})
	k.hub = rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	k.terminal = k.hub.AddTerminal("kitchen", append(options, rig.Env(k.pulse.Env()...), rig.Flags("--audio", "pulse"))...)
	k.client = k.hub.Connect("/mcp", k.hub.Token("resident"))
	return k
}

func (k kitchen) status() (media terminal.Media) {
	k.client.Call("media_status", nil).OK().Decode(&media)
	return media
}

func (k kitchen) awaitMusic(room *pulsetest.Recording) {
	k.t.Helper()
	wait.For(k.t, "the music", func() bool { return slices.Equal(pulsetest.Pitches(room.Latest()), []int{music}) })
}

func (k kitchen) awaitSilence(room *pulsetest.Recording) {
	k.t.Helper()
	wait.For(k.t, "silence", func() bool { return pulsetest.Peak(room.Latest()) < 0.001 })
}

// showsTitle looks for the strip's green at the foot of the screen.
func (k kitchen) showsTitle() bool {
	screen := k.terminal.Screen()
	size := screen.Bounds().Size()
	for y := size.Y * 7 / 8; y < size.Y; y++ {
		for x := range size.X {
			if r, g, _, _ := screen.At(x, y).RGBA(); g > r+0x2000 {
				return true
			}
		}
	}
	return false
}

func TestRadioPlaysPausesOutlastsTheLinkAndStops(t *testing.T) {
	t.Parallel()
	k := start(t, "", rig.Proxied(), rig.FullScreen())
	k.client.Call("media_pause", nil).Fails(tool.Unavailable)
	room := k.pulse.Record(t)
	k.client.Call("media_play", rig.Args{"url": k.server + "/radio?key=sesame"}).OK()
	k.awaitMusic(room)
	k.client.Call("media_play", rig.Args{"url": k.server + "/missing"}).Fails(tool.InvalidParams) // and the radio goes on
	wait.For(t, "the next title", func() bool { return k.status().Title == "Second" })
	wait.For(t, "the title on the screen", k.showsTitle)

	k.client.Call("media_pause", nil).OK()
	k.awaitSilence(room)
	paused := k.status()
	k.client.Call("media_resume", nil).OK()
	k.awaitMusic(room)

	k.terminal.Link.Cut()
	k.terminal.WaitLog(`(?s)connected.*connected`)
	k.hub.WaitOnline("kitchen")
	wait.For(t, "more than the terminal had buffered", func() bool { return k.status().Seconds >= paused.Seconds+4 })

	if stopped := k.client.Call("media_stop", nil).OK(); !stopped.Has(`{"state":"stopped","title":"Second"}`) || paused.State != "paused" {
		t.Errorf("%+v, then %s", paused, stopped.Body)
	}
	k.awaitSilence(room)
	wait.For(t, "the title to go", func() bool { return !k.showsTitle() })
	if strings.Contains(k.hub.Log()+k.hub.Run("operations", "--json").OK(), "sesame") {
		t.Error("the log or the journal holds the URL")
	}
}

func TestPlayingIsOKOnlyWithASpeakerAndSaysWhenItIsMuted(t *testing.T) {
	t.Parallel()
	k := start(t, "")
	k.client.Call("volume_mute", rig.Args{"muted": true}).OK()
	k.client.Call("media_play", rig.Args{"url": k.server + "/message"}).Is(`{"ok":true,"title":"127.0.0.1","muted":true}`)
	wait.For(t, "its end", func() bool { return k.status().Ended == "it played to its end" })
	k.pulse.StopServer(t)
	k.client.Call("media_play", rig.Args{"station": "jazz"}).Fails(tool.DeviceError)
}

func TestMusicStaysLowBetweenAnAlertsTones(t *testing.T) {
	t.Parallel()
	k := start(t, "mcp: {services: [{builtin: iot.alert, backend: {type: terminals}}]}")
	room := k.pulse.Record(t)
	k.client.Call("media_play", rig.Args{"station": "Jazz"}).OK()
	loud := func() bool { return pulsetest.Peak(room.Latest()) > 0.3 }
	wait.For(t, "the music", loud)
	k.client.Call("iot_alert_trigger", rig.Args{"message": "Smoke"}).OK()
	wait.For(t, "a second of the music alone, and low", func() bool {
		samples := room.Last(time.Second)
		return pulsetest.Peak(samples) < 0.1 && slices.Equal(pulsetest.Pitches(samples), []int{music})
	})
	k.client.Call("iot_alert_clear", nil).OK()
	wait.For(t, "the music to come up", loud)
}

func TestHomeAssistantAnnouncesAndTheMusicGoesOn(t *testing.T) {
	t.Parallel()
	mosquitto := brokertest.Start(t)
	k := start(t, "mqtt: {url: "+mosquitto.URL+"}")
	topics := make(chan string, 100)
	ha := mosquitto.Client()
	ha.Subscribe("homeassistant/device/+/config", func(m broker.Message) {
		var device struct {
			Components struct {
				Announce struct {
					Topic string `json:"command_topic"`
				}
			}
		}
		_ = json.Unmarshal(m.Payload, &device)
		topics <- device.Components.Announce.Topic
	})
	wait.For(t, "the device", func() bool { return len(topics) > 0 })
	topic := <-topics
	announce := func(text string) {
		if err := ha.Publish(t.Context(), topic, []byte(text), false); err != nil {
			t.Fatal(err)
		}
	}

	room := k.pulse.Record(t)
	k.client.Call("media_play", rig.Args{"station": "Jazz"}).OK()
	k.awaitMusic(room)
	announce(k.server + "/message")
	wait.For(t, "the message alone", func() bool { return slices.Equal(pulsetest.Pitches(room.Latest()), []int{message}) })
	k.awaitMusic(room)
	announce("The washing is done.")
	k.hub.WaitLog(`user=mqtt .*tool=speak room=kitchen outcome=ok`)
	k.awaitMusic(room)
}
