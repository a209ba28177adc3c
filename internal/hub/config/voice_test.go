package config_test

import (
	"strings"
	"testing"

	"comstar/internal/hub/voice/speech"
)

func TestMistakesInSpokenTurns(t *testing.T) {
	_, err := load(t, map[string]string{
		"agent.yaml": `overlay: o
mcp: {services: [{builtin: home.thermostat, backend: {type: simulated}}]}
voice:
  chat: {url: "localhost:11434"}
  rooms:
    Living Room: {agent: house, user: "a b"}
    living-room: {agent: nobody}
`,
		"o/agent_providers/house.yaml": "id: house\nmcp_providers: []",
		"skills/lights.yaml": `handler: {type: deterministic, service: home.thermostat, method: set_temperature, parameter_mapping: {temperature: "{entities.action}"}}
phrases: ["turn {colour}", "lights please"]
reply: "{mood}"`,
	})
	for _, want := range []string{"agent.yaml:4: url takes", "agent.yaml:6: user id", "here twice", `no agent "nobody"`, "slot {colour}", "needs the slot {action}", "cannot say {mood}"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

func TestTheHubsLanguage(t *testing.T) {
	for section, want := range map[string]string{
		`{}`:                    "en",
		`{language: " PT_br "}`: "pt",
		`{language: no}`:        "no",
		`{tts: {type: wyoming, url: "tcp://127.0.0.1:1", language: de-AT}}`:            "de",
		`{language: fr, stt: {type: wyoming, url: "tcp://127.0.0.1:1", language: de}}`: "fr",
	} {
		c, err := load(t, map[string]string{"agent.yaml": "voice: " + section})
		if err != nil {
			t.Fatal(err)
		}
		if got := speech.New(c.Voice.Config, nil).Language(); got != want {
			t.Errorf("%s: got %q, want %q", section, got, want)
		}
	}
	_, err := load(t, map[string]string{"agent.yaml": "voice:\n  language: German"})
	if err == nil || !strings.Contains(err.Error(), "agent.yaml:2: language takes a code") {
		t.Errorf("got %v", err)
	}
}
