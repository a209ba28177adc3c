package service

import (
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
)

func TestMistakesHaveTheirLine(t *testing.T) {
	for line, want := range map[string]string{
		"priority: P3":                                "priority takes",
		"timeout_ms: 0":                               "timeout_ms takes",
		"retry: {max_attempts: 0}":                    "max_attempts takes",
		"idempotnet: true":                            "idempotent",
		"input: {a: {type: text}}":                    "the type of a",
		"input: {a: {type: enum}}":                    "an enum needs values",
		"input: {a: {type: int, range: [2, 1]}}":      "range takes",
		"input: {a: {type: int, default: x}}":         "the default does not fit",
		"input: {repeat_of: {type: string}}":          "adds repeat_of by itself",
		"output: {pin: {type: string, secret: true}}": "cannot be secret",
	} {
		var report yamlfile.Report
		Parse("s.yaml", []byte("name: s\nmethods:\n  - name: m\n    "+line), &report)
		if err := report.Err(); err == nil || !strings.Contains(err.Error(), "s.yaml:4: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(strings.Replace(houseFile, "%s", "house", 1)))
	for _, name := range Builtins() {
		f.Add(Builtin(name))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		var report yamlfile.Report
		d := Parse("s.yaml", source, &report)
		if report.Err() != nil {
			return
		}
		for _, m := range d.Methods {
			if _, err := m.Spec(d.Name).Listing().MarshalJSON(); err != nil || m.Attempts < 1 || m.Timeout <= 0 {
				t.Errorf("accepted %+v: %v", m, err)
			}
		}
	})
}
