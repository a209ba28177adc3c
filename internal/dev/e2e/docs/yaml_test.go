package docs

import (
	"encoding/pem"
	"maps"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"comstar/bridge"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/config"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/card"
)

// fileOf is the name in an example's first line, as in "# agent.yaml".
func fileOf(example string) string {
	return append(regexp.MustCompile(`^# (\S+\.yaml)\n`).FindStringSubmatch(example), "", "")[1]
}

// filesBeside is what examples refer to: those that are named, and a few that the reader is left to supply.
func filesBeside(t *testing.T) map[string]string {
	server := httptest.NewTLSServer(nil)
	server.Close()
	files := map[string]string{
		"vehicle-ca.pem":                    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"overlays/hall/mcp_providers/.keep": "",
		"services/garage.yaml": `{name: garage, methods: [{name: press}, {name: set_fan, input: {state: {type: bool, required: true}}},
			{name: door, side_effect: false, output: {open: {type: bool}}}]}`,
	}
	for _, p := range pages(t) {
		for _, example := range p.blocks("yaml") {
			if name := fileOf(example); name != "" {
				files[name] = example
			}
		}
	}
	return files
}

func TestEveryYAMLExampleLoads(t *testing.T) {
	const (
		lights = "mcp: {services: [{builtin: home.lights}]}"
		skill  = "skills/lights_control.yaml"
	)
	beside, loaded := filesBeside(t), 0
	services := func(entries string) string {
		return "mcp:\n  services:\n    " + strings.ReplaceAll(entries, "\n", "\n    ")
	}
	for _, p := range pages(t) {
		for _, example := range p.blocks("yaml") {
			for _, variable := range regexp.MustCompile(`\b[A-Z]+_[A-Z_]+\b`).FindAllString(example, -1) {
				t.Setenv(variable, "secret")
			}
			files := maps.Clone(beside)
			delete(files, skill) // it would load beside every agent.yaml
			hub := func(agent string) error {
				files["agent.yaml"] = agent
				_, err := config.Load(filepath.Join(rig.Files(t, files), "agent.yaml"))
				return err
			}
			var err error
			switch name, key := fileOf(example), regexp.MustCompile(`(?m)^(- |\w+)`).FindString(example); {
			case key == "scrape_configs": // Prometheus's
				err = yaml.Unmarshal([]byte(example), new(any))
			case name == "bridge.yaml":
				err = bridge.CheckConfig(filepath.Join(rig.Files(t, files), name), []byte(example))
			case key == "bridge":
				var report yamlfile.Report
				settings := card.Parse(card.FileName, []byte(example), &report)
				if err = report.Err(); err == nil {
					err = bridge.CheckConfig(card.FileName, settings.BridgeFile("/run/notice"))
				}
			case strings.HasPrefix(name, "services/"):
				err = hub(services("- path: " + name))
			case strings.HasPrefix(name, "overlay/"):
				err = hub("overlay: overlay")
			case key == "id":
				err = hub("mcp: {providers: [{path: " + name + "}]}")
			case name == skill:
				files[skill] = example
				err = hub(lights)
			case key == "phrases":
				files[skill] = beside[skill] + example
				err = hub(lights)
			case key == "- ":
				err = hub(services(example))
			case key == "backend":
				err = hub(services("- path: services/feeder.yaml\n  " + strings.ReplaceAll(example, "\n", "\n  ")))
			default:
				err = hub(example)
			}
			if loaded++; err != nil {
				t.Errorf("in %s, this does not load: %v\n%s", p.name(), err, example)
			}
		}
	}
	if loaded < 20 {
		t.Errorf("only %d examples were found", loaded)
	}
}
