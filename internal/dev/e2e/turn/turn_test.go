// Package turn talks to a real terminal and hub through PulseAudio.
// Speech and a turn's limits run in real time, so `make test` runs this package with no other beside it.
package turn

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

type kitchen struct {
	pulse    *pulsetest.Rig
	hub      *rig.Hub
	terminal *rig.Terminal
	client   *rig.Client
}

func start(t *testing.T, chat, stt string) kitchen {
	dir := rig.Files(t, map[string]string{
		"agent.yaml": fmt.Sprintf(`overlay: o
mcp: {services: [{builtin: home.lights, guest_allowed: true, backend: {type: simulated}}]}
voice:
  chat: {url: %q, api_key_env: CHAT_KEY}
  stt: {%s}
  rooms: {Kitchen: {agent: house}, hall: {agent: house}}
`, chat, stt),
		"o/agent_providers/house.yaml": "id: client.house\nmodel: small\nsystem_prompt: Be kind.\nmcp_providers: [home.lights, client.terminal]",
		"skills/lights.yaml": `handler: {type: deterministic, service: home.lights, method: set_state, parameter_mapping: {room: "{entities.room}", state: "{entities.action}"}}
phrases: ["turn {action} the {room} lights"]
reply: "The {room} lights are {action}."`,
	})
	k := kitchen{pulse: pulsetest.Start(t), hub: rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")), rig.Env("CHAT_KEY=sesame"))}
	k.terminal = k.hub.AddTerminal("kitchen", rig.Env(k.pulse.Env()...), rig.Flags("--audio", "pulse"))
	k.client = k.hub.Connect("/mcp", k.hub.Token("resident"))
	return k
}

func awaitWakeEngine(t *testing.T, terminal *rig.Terminal) {
	wait.For(t, "the wake word's engine to start", func() bool {
		var status struct {
			WakeWord struct{ OK bool } `json:"wake_word"`
		}
		terminal.Get("status").Decode(&status)
		return status.WakeWord.OK
	})
}

// wake says the wake word once, and returns when the terminal has answered with its tone.
// The terminal ignores what it hears while it plays, so a request said any sooner could be lost.
func (k kitchen) wake(t *testing.T, room *pulsetest.Recording) {
	awaitWakeEngine(t, k.terminal)
	var page struct {
		Cursor string
		Events []struct{ Type string }
	}
	k.client.Call("wait_for_event", rig.Args{"room": "kitchen", "timeout_ms": 0}).OK().Decode(&page)
	k.pulse.Say(t, "okay nabu")
	wait.For(t, "the wake word to be heard", func() bool {
		k.client.Call("wait_for_event", rig.Args{"room": "kitchen", "after": page.Cursor, "timeout_ms": 2000}).OK().Decode(&page)
		return len(page.Events) > 0
	})
	wait.For(t, "both notes of the tone", func() bool { return len(pulsetest.Pitches(room.Samples())) >= 2 })
}

// ask wakes the terminal and speaks, once. It returns when a reply has been heard in the room.
func (k kitchen) ask(t *testing.T, words string) {
	speech := pulsetest.Speech(t, "rms", words)
	room := k.pulse.Record(t)
	k.wake(t, room)
	afterTone := len(room.Samples())
	k.pulse.Feed(t, speech)
	turn := k.hub.WaitLog(`msg=turn .* by=\w.*\n|msg=turn .* outcome=[^o].*\n`)[0]
	if !strings.Contains(turn, "outcome=ok") {
		t.Fatalf("the turn failed: %s", turn)
	}
	t.Log(turn)
	wait.For(t, "more sound than a tone makes", func() bool {
		loud := 0
		for samples := room.Samples()[afterTone:]; len(samples) >= pulsetest.Rate/20; samples = samples[pulsetest.Rate/20:] {
			if pulsetest.Peak(samples[:pulsetest.Rate/20]) > 0.01 {
				loud++
			}
		}
		return loud >= 18
	})
}

func TestSpeechWakesTwoTerminalsAndSwitchesALightOnce(t *testing.T) {
	t.Parallel()
	k := start(t, chattest.Start(t).URL, "")
	awaitWakeEngine(t, k.hub.AddTerminal("hall", rig.Env(k.pulse.Env()...), rig.Flags("--audio", "pulse")))
	k.client.Call("sleep_enter", rig.Args{"room": "kitchen"}).OK()
	k.ask(t, "turn on the kitchen lights")
	k.hub.WaitLog(`user=guest by=skill outcome=ok`)
	k.hub.WaitLog(`outcome=other_room`)
	k.client.Call("sleep_status", rig.Args{"room": "kitchen"}).Is(`{"sleeping":false}`)
	if state := k.client.Call("home_lights_get_state", rig.Args{"room": "kitchen"}).OK(); !state.Has(`{"state":"on"}`) {
		t.Errorf("the light is %s", state.Body)
	}
	if journal := k.hub.Run("operations").OK(); strings.Count(journal, "set_state") != 1 || !strings.Contains(journal, "guest") {
		t.Errorf("the journal holds:\n%s", journal)
	}
}

func TestAModelCallsToolsAndAsksBack(t *testing.T) {
	t.Parallel()
	call := chattest.Calls("home_lights_set_state", `{"room":"hall","state":"on"}`)
	chat := chattest.Start(t, call, call, chattest.Says("The **hall** lights are on. Is that enough?"), chattest.Says("Good."))
	stt := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, `{"text":"It is dark."}`)
	}))
	t.Cleanup(stt.Close)
	k := start(t, chat.URL, fmt.Sprintf("type: openai, url: %q", stt.URL))
	k.ask(t, "it is very dark")
	k.hub.WaitLog(`user=guest by=model outcome=ok`)
	last := chat.Requests()[2]
	if last.Model != "small" || last.Authorization != "Bearer sesame" || !strings.HasPrefix(last.Contents("system")[0], "Be kind.") ||
		last.Contents("user")[0] != "It is dark." ||
		strings.Count(strings.Join(last.Contents("tool"), ""), `"success":true`) != 2 || strings.Contains(last.Body, "play_tone") {
		t.Errorf("the model was asked %+v", last)
	}
	if journal := k.hub.Run("operations").OK(); strings.Count(journal, "set_state") != 1 {
		t.Errorf("the journal holds:\n%s", journal)
	}
	wait.For(t, "the terminal to listen for the answer", func() bool { return k.terminal.Get("status").Has(`{"listening":true}`) })
	k.pulse.Say(t, "yes that is quite enough for me, thank you")
	wait.For(t, "the answer to reach the model", func() bool { return len(chat.Requests()) == 4 })
	if past := chat.Requests()[3].Contents("assistant"); len(past) != 1 || past[0] != "The hall lights are on. Is that enough?" {
		t.Errorf("the model remembers saying %q", past)
	}
}
