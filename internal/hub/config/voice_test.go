package config_test

import (
	"strings"
	"testing"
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
