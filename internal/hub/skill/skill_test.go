package skill

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service"
)

const lights = `{type: deterministic, service: home.lights, method: set_state, parameter_mapping: {room: "{entities.room}", state: "{entities.action}", brightness: "{entities.level}"}}`

func load(t *testing.T, handler string) (*Skill, error) {
	path := filepath.Join(t.TempDir(), "dim.yaml")
	if err := os.WriteFile(path, []byte("handler: "+handler), 0o600); err != nil {
		t.Fatal(err)
	}
	var report yamlfile.Report
	s := Load(path, []*service.Entry{{Definition: service.Parse("lights", service.Builtin("home.lights"), &report)}}, &report)
	return s, report.Err()
}

func TestMistakesFailAtLoad(t *testing.T) {
	for _, c := range []struct{ right, wrong, want string }{
		{"deterministic", "llm", "takes deterministic"},
		{"home.lights", "home.lamps", "no service"},
		{"set_state", "set", "no method"},
		{"brightness:", "shine:", "no parameter"},
		{`room: "{entities.room}",`, "", "needs room"},
		{"{entities.room}", "{room}", "only placeholder"},
		{"{entities.level}", "101", "brightness"},
		{"entities.level", "entities.repeat_of", "cannot be named"},
	} {
		_, err := load(t, strings.Replace(lights, c.right, c.wrong, 1))
		if err == nil || !strings.Contains(err.Error(), "dim.yaml:1: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v", c.wrong, err)
		}
	}
}

func TestEntitiesBecomeArguments(t *testing.T) {
	s, err := load(t, strings.Replace(lights, "{entities.room}", "{entities.room} lamp", 1))
	if err != nil {
		t.Fatal(err)
	}
	const refused = string(tool.InvalidParams)
	for entities, want := range map[string]string{
		`{"room":"den","action":"on","level":"40"}`:          `{"brightness":40,"room":"den lamp","state":"on"}`,
		`{"room":7,"action":"off","level":null}`:             `{"room":"7 lamp","state":"off"}`,
		`{"room":"{entities.action} $1 \"","action":"on"}`:   `{"room":"{entities.action} $1 \" lamp","state":"on"}`,
		`{"room":"den","action":"on","idempotency_key":"k"}`: `{"idempotency_key":"k","room":"den lamp","state":"on"}`,
		`{"action":"on"}`:                           refused,
		`{"room":"den","action":"dim"}`:             refused,
		`{"room":"den","action":"on","level":"4x"}`: refused,
		`{"room":"den","action":"on","shade":1}`:    refused,
		`[]`:                                        refused,
	} {
		got, err := s.arguments([]byte(entities))
		if err != nil {
			got = []byte(tool.AsFault(err, "").Code)
		}
		if string(got) != want {
			t.Errorf("%s gave %s (%v), want %s", entities, got, err, want)
		}
	}
}

func TestAReplyClaimsOnlyWhatHappened(t *testing.T) {
	s := Skill{reply: "The {room} has {lux}."}
	for output, want := range map[string]string{
		`{"success":true,"lux":1200000}`: "The back hall has 1200000.",
		`{"room":"den"}`:                 "The den has unknown.",
		`{"success":false,"lux":3}`:      "That did not work, or only in part.",
	} {
		if got := s.Reply(tool.Values{"room": "back_hall"}, tool.Success(json.RawMessage(output))); got != want {
			t.Errorf("%s gave %q, want %q", output, got, want)
		}
	}
}
