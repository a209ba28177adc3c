package turn

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/mediatest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestAGuestPlaysAStationByVoiceAndPausesItOverTheMusic(t *testing.T) {
	t.Parallel()
	var said atomic.Value
	stt := recogniserOf(t, func() string { return said.Load().(string) })
	pause := pulsetest.Speech(t, "rms", "pause the music")
	mp3 := mediatest.Tone(t, "a.mp3", 220, 2, "-ar", "16000", "-write_xing", "0", "-id3v2_version", "0")
	server := mediatest.Serve(t, map[string]http.HandlerFunc{"/": mediatest.Shoutcast(mp3, slices.Repeat([]string{"A song"}, 100)...)})
	dir := rig.Files(t, map[string]string{"agent.yaml": fmt.Sprintf(
		"fetch: {allow: [%q]}\nmedia: {stations: {News: %s/news, Radio 4: %[2]s}}\noverlay: o\n"+
			"voice: {stt: {%s}, rooms: {kitchen: {agent: house}}}",
		strings.TrimPrefix(server, "http://"), server, stt),
		"o/agent_providers/house.yaml": "id: client.house\nmcp_providers: []",
	})
	k := kitchen{pulse: pulsetest.Start(t), hub: rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))}
	k.terminal = k.hub.AddTerminal("kitchen", rig.Env(k.pulse.Env()...), rig.Flags("--audio", "pulse"))
	k.client = k.hub.Connect("/mcp", k.hub.Token("resident"))
	status := func() rig.Answer { return k.client.Call("media_status", nil).OK() }

	said.Store("play radio four")
	room := k.ask(t, "play radio four")
	k.hub.WaitLog(`user=guest by=command outcome=ok`)
	// level is the loudest in the last quarter of a second, if that held only the music.
	level := func() float64 {
		samples := room.Samples()
		if samples = samples[len(samples)-pulsetest.Rate/4:]; slices.Equal(pulsetest.Pitches(samples), []int{220}) {
			return pulsetest.Peak(samples)
		}
		return 0
	}
	wait.For(t, "the reply to end", func() bool { return status().Has(`{"state":"playing","title":"A song"}`) && level() > 0.3 })

	said.Store("pause the music")
	k.feed(t, pulsetest.Speech(t, "rms", "okay nabu"))
	wait.For(t, "the music to duck", func() bool { now := level(); return 0 < now && now < 0.1 })
	k.feed(t, pause)
	wait.For(t, "the pause", func() bool { return status().Has(`{"state":"paused"}`) })
}
