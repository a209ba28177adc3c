package service

import (
	"fmt"
	"strings"
	"testing"

	"comstar/internal/tool"
	"comstar/internal/yamlfile"
)

func TestConcurrencyAtAndOverItsLimit(t *testing.T) {
	for over := range 2 {
		var entry Entry
		var report yamlfile.Report
		report.Decode("agent.yaml", fmt.Appendf(nil, "{builtin: home.lights, concurrency: %d}", 256+over), &entry)
		if entry.Resolve(); (report.Err() != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, report.Err())
		}
	}
}

func TestStoredArgumentsAtAndOverTheirSize(t *testing.T) {
	text := strings.Repeat("x", 4<<10-len(`{"a":""}`))
	for given, want := range map[string]string{text: `{"a":"` + text + `"}`, text + "x": `"(4097 bytes)"`} {
		in := intent{service: &Service{Definition: &Definition{}}, arguments: tool.Values{"a": given}}
		if got, _ := in.describe(); string(got) != want {
			t.Errorf("stored %.40s, want %.40s", got, want)
		}
	}
}
