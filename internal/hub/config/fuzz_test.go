package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/config"
)

const fuzzedAgent = "overlay: .\nslow: [a*]\nmcp:\n  services:\n    - builtin: home.lights\n      backend: {type: simulated}\n"

const skillSeed = "handler: {type: deterministic, service: home.lights, method: set_state, parameter_mapping: {room: \"{entities.room}\", state: on}}\n"

// fuzzFile puts the input in one file of a configuration. A refusal must name a file.
func fuzzFile(f *testing.F, name, seed string) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string]string{"agent.yaml": fuzzedAgent}
		files[name] = text
		c, err := config.Load(filepath.Join(rig.Files(t, files), "agent.yaml"))
		if err != nil && (text == seed || !strings.Contains(err.Error(), ".yaml")) {
			t.Fatal(err)
		} else if err == nil {
			_, _ = c.Policy(), c.Summary()
		}
	})
}

func FuzzAgent(f *testing.F) { fuzzFile(f, "agent.yaml", fuzzedAgent) }

func FuzzProvider(f *testing.F) {
	fuzzFile(f, "mcp_providers/p.yaml", "id: p\nstdio:\n  command: cat\n  args: [-u]\n")
}

func FuzzSkill(f *testing.F) { fuzzFile(f, "skills/s.yaml", skillSeed) }
