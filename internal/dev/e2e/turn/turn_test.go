// Package turn talks to a real terminal and hub through PulseAudio.
package turn

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

type kitchen struct {
	pulse  *pulsetest.Rig
	hub    *rig.Hub
	client *rig.Client
}

func start(t *testing.T, chat, stt string) kitchen {
	dir := rig.Files(t, map[string]string{
		"agent.yaml": fmt.Sprintf(`overlay: o
mcp: {services: [{builtin: home.lights, guest_allowed: true, backend: {type: simulated}}]}
voice:
  chat: {url: %q, api_key_env: CHAT_KEY}
  stt: {%s}
  rooms: {Kitchen: {agent: house}}
`, chat, stt),
		"o/agent_providers/house.yaml": "id: client.house\nmodel: small\nsystem_prompt: Be kind.\nmcp_providers: [home.lights, client.terminal]",
		"skills/lights.yaml": `handler: {type: deterministic, service: home.lights, method: set_state, parameter_mapping: {room: "{entities.room}", state: "{entities.action}"}}
phrases: ["turn {action} the {room} lights"]
reply: "The {room} lights are {action}."`,
	})
	k := kitchen{pulse: pulsetest.Start(t), hub: rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")), rig.Env("CHAT_KEY=sesame"))}
	k.hub.AddTerminal("kitchen", rig.Env(k.pulse.Env()...), rig.Flags("--audio", "pulse"))
	k.client = k.hub.Connect("/mcp", k.hub.Token("resident"))
	return k
}

// request wakes the terminal and speaks. It returns the turn's log line, and the room's sound since.
func (k kitchen) request(t *testing.T, words string) (turn string, _ *pulsetest.Recording) {
	turns := func() []string { return regexp.MustCompile(`msg=turn .*\n`).FindAllString(k.hub.Log(), -1) }
	before, speech := len(turns()), pulsetest.Speech(t, "rms", words)
	var page struct {
		Cursor string
		Events []struct{ Type string }
	}
	k.client.Call("wait_for_event", rig.Args{"timeout_ms": 0}).OK().Decode(&page)
	wait.For(t, "the wake word to be heard", func() bool {
		k.pulse.Say(t, "hey comstar")
		k.client.Call("wait_for_event", rig.Args{"after": page.Cursor, "timeout_ms": 2000}).OK().Decode(&page)
		return len(page.Events) > 0
	})
	k.pulse.Feed(t, speech)
	recording := k.pulse.Record(t)
	wait.For(t, "the turn to end", func() bool { return len(turns()) > before })
	return turns()[before], recording
}

// ask returns once a reply has been heard in the room. A busy machine may speak too late, or not transcribe
// within a turn's 15 s. Nothing was done then, so it asks again, as a person would.
func (k kitchen) ask(t *testing.T, words string) {
	turn, recording := k.request(t, words)
	for tries := 1; tries < 3 && regexp.MustCompile(`nothing_heard|by="" outcome=TIMEOUT`).MatchString(turn); tries++ {
		turn, recording = k.request(t, words)
	}
	t.Log(turn)
	wait.For(t, "more sound than a tone makes", func() bool {
		loud := 0
		for samples := recording.Samples(); len(samples) >= pulsetest.Rate/20; samples = samples[pulsetest.Rate/20:] {
			if pulsetest.Peak(samples[:pulsetest.Rate/20]) > 0.01 {
				loud++
			}
		}
		return loud >= 18
	})
}

func TestSpeechWakesATerminalAndSwitchesALight(t *testing.T) {
	t.Parallel()
	k := start(t, chattest.Start(t).URL, "")
	k.client.Call("sleep_enter", nil).OK()
	k.ask(t, "turn on the kitchen lights")
	k.hub.WaitLog(`user=guest by=skill outcome=ok`)
	k.client.Call("sleep_status", nil).Is(`{"sleeping":false}`)
	if state := k.client.Call("home_lights_get_state", rig.Args{"room": "kitchen"}).OK(); !state.Has(`{"state":"on"}`) {
		t.Errorf("the light is %s", state.Body)
	}
	if journal := k.hub.Run("operations").OK(); strings.Count(journal, "set_state") != 1 || !strings.Contains(journal, "guest") {
		t.Errorf("the journal holds:\n%s", journal)
	}
}

func TestAModelCallsTools(t *testing.T) {
	t.Parallel()
	call := chattest.Calls("home_lights_set_state", `{"room":"hall","state":"on"}`)
	chat := chattest.Start(t, call, call, chattest.Says("I have put the hall lights on for you."))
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
}
