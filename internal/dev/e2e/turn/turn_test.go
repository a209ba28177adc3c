// Package turn talks to a real terminal and hub through PulseAudio.
// Speech and a turn's limits run in real time, so `make test` runs this package with no other beside it.
// A terminal waits only seconds for speech to begin, so a test makes its speech before the turn, and checks after it.
package turn

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// Each room needs its share of a core at every moment, so few run at once.
func TestMain(m *testing.M) { rig.MainAtOnce(m, 3) }

type kitchen struct {
	pulse    *pulsetest.Rig
	hub      *rig.Hub
	terminal *rig.Terminal
	client   *rig.Client
	nextDoor *pulsetest.Rig // another room within earshot, if any
}

// feed returns once the speech has reached every microphone.
func (k kitchen) feed(t *testing.T, speech []int16) {
	var both sync.WaitGroup
	defer both.Wait()
	if k.nextDoor != nil {
		both.Go(func() { k.nextDoor.Feed(t, speech) })
	}
	k.pulse.Feed(t, speech)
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
	k.feed(t, pulsetest.Speech(t, "rms", "okay nabu"))
	wait.For(t, "the wake word to be heard", func() bool {
		k.client.Call("wait_for_event", rig.Args{"room": "kitchen", "after": page.Cursor, "timeout_ms": 2000}).OK().Decode(&page)
		return len(page.Events) > 0
	})
	wait.For(t, "both notes of the tone", func() bool { return len(pulsetest.Pitches(room.Samples())) >= 2 })
}

// ask wakes the terminal and speaks, once. It returns what the kitchen's speaker plays from before that on.
func (k kitchen) ask(t *testing.T, words string) *pulsetest.Recording {
	speech := pulsetest.Speech(t, "rms", words)
	room := k.pulse.Record(t)
	k.wake(t, room)
	k.feed(t, speech)
	t.Log(k.hub.WaitLog(`msg=turn .*\n`)[0])
	return room
}

// speaks reports whether a recording has more sound than tones make.
func speaks(room *pulsetest.Recording) bool {
	loud := 0
	for part := range slices.Chunk(room.Samples(), pulsetest.Rate/20) {
		if pulsetest.Peak(part) > 0.01 {
			loud++
		}
	}
	return loud >= 22
}

// pocketsphinx takes seconds of a core from a turn's limit, so these run in turn. The other tests have a stand-in for it.
func TestWithTheRealRecogniser(t *testing.T) {
	t.Parallel()
	t.Run("speech wakes a terminal and switches a light", speechSwitchesALight)
	t.Run("a question is answered aloud", aQuestionIsAnsweredAloud)
}

func speechSwitchesALight(t *testing.T) {
	k := start(t, chattest.Start(t).URL, "")
	k.client.Call("sleep_enter", rig.Args{"room": "kitchen"}).OK()
	room := k.ask(t, "turn on the kitchen lights")
	k.hub.WaitLog(`user=guest by=skill outcome=ok`)
	wait.For(t, "a reply", func() bool { return speaks(room) })
	k.client.Call("sleep_status", rig.Args{"room": "kitchen"}).Is(`{"sleeping":false}`)
	if state := k.client.Call("home_lights_get_state", rig.Args{"room": "kitchen"}).OK(); !state.Has(`{"state":"on"}`) {
		t.Errorf("the light is %s", state.Body)
	}
	if journal := k.hub.Run("operations").OK(); strings.Count(journal, "set_state") != 1 || !strings.Contains(journal, "guest") {
		t.Errorf("the journal holds:\n%s", journal)
	}
}

// recogniser is the stt section for one that always hears this text.
func recogniser(t *testing.T, text string) string {
	return recogniserOf(t, func() string { return text })
}

func recogniserOf(t *testing.T, text func() string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprintf(w, `{"text":%q}`, text())
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("type: openai, url: %q", server.URL)
}

func TestTwoRoomsThatHearOneRequestCarryItOutOnce(t *testing.T) {
	t.Parallel()
	const request = "turn on the porch lights"
	k := start(t, chattest.Start(t).URL, recogniser(t, request))
	k.nextDoor = pulsetest.Start(t)
	awaitWakeEngine(t, k.hub.AddTerminal("hall", rig.Env(k.nextDoor.Env()...), rig.Flags("--audio", "pulse")))
	hall := k.nextDoor.Record(t)
	room := k.ask(t, request)
	k.hub.WaitLog(`outcome=other_room`)
	wait.For(t, "a reply in one room", func() bool { return speaks(room) != speaks(hall) })
	if journal := k.hub.Run("operations").OK(); strings.Count(journal, "set_state") != 1 {
		t.Errorf("the journal holds:\n%s", journal)
	}
}

func TestAModelCallsToolsAndAsksBack(t *testing.T) {
	t.Parallel()
	call := chattest.Calls("home_lights_set_state", `{"room":"hall","state":"on"}`)
	chat := chattest.Start(t, call, call, chattest.Says("The **hall** lights are on. Is that enough?"), chattest.Says("Good."))
	k := start(t, chat.URL, recogniser(t, "It is dark."))
	enough := pulsetest.Speech(t, "rms", "yes that is quite enough for me, thank you")
	room := k.ask(t, "it is very dark")
	k.hub.WaitLog(`user=guest by=model outcome=ok`)
	wait.For(t, "the reply, and then the tone again", func() bool {
		notes := pulsetest.Pitches(room.Samples())
		return speaks(room) && len(notes) > 4 && slices.Equal(notes[:2], notes[len(notes)-2:])
	})
	k.feed(t, enough)
	wait.For(t, "the answer to reach the model", func() bool { return len(chat.Requests()) == 4 })

	last := chat.Requests()[2]
	if last.Model != "small" || last.Authorization != "Bearer sesame" || !strings.HasPrefix(last.Contents("system")[0], "Be kind.") ||
		last.Contents("user")[0] != "It is dark." ||
		strings.Count(strings.Join(last.Contents("tool"), ""), `"success":true`) != 2 || strings.Contains(last.Body, "play_tone") {
		t.Errorf("the model was asked %+v", last)
	}
	if journal := k.hub.Run("operations").OK(); strings.Count(journal, "set_state") != 1 {
		t.Errorf("the journal holds:\n%s", journal)
	}
	if past := chat.Requests()[3].Contents("assistant"); len(past) != 1 || past[0] != "The hall lights are on. Is that enough?" {
		t.Errorf("the model remembers saying %q", past)
	}
}
