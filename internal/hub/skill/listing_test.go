package skill

import (
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/service"
)

func TestASkillsToolNeedsOnlyWhatItsMethodDoesAndSaysHowItDiffers(t *testing.T) {
	path := filepath.Join(t.TempDir(), "warm.yaml")
	const text = "handler: {type: deterministic, service: home.thermostat, method: set_mode, " +
		`parameter_mapping: {room: "{entities.where}", mode: heat}}`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var report yamlfile.Report
	s := Load(path, []*service.Entry{{Definition: service.Parse("thermostat", service.Builtin("home.thermostat"), &report)}}, &report)
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	p := s.Provider(nil)
	if required := p.Tools[0].Input().Required; len(required) > 0 {
		t.Errorf("it requires %v", required)
	}
	if got, err := s.arguments(nil); err != nil || string(got) != `{"mode":"heat"}` {
		t.Errorf("with no room it sends %s, and %v", got, err)
	}
	if got := p.Tools[0].Description(); got != `A shortcut for set_mode of home.thermostat, with room from where, mode set to "heat".` {
		t.Errorf("it is described as %q", got)
	}
	if got := p.RoomArguments["warm"].Audited; got != "where" {
		t.Errorf("its audit line takes the room from %q", got)
	}
}
