package service

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
)

func TestADefinitionAtAndOverItsLimits(t *testing.T) {
	methods := func(count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "{name: m%d},", i)
		}
		return text.String()
	}
	for over := range 2 {
		for _, list := range []string{
			methods(maxMethods + over),
			fmt.Sprintf("{name: m, retry: {max_attempts: %d}}", maxAttempts+over),
			fmt.Sprintf("{name: m, timeout_ms: %d}", int(maxTimeout.Milliseconds())+over),
			fmt.Sprintf("{name: m, retry: {max_attempts: 2, backoff_ms: %d}}", int(maxTimeout.Milliseconds())+over),
		} {
			var report yamlfile.Report
			if Parse("s.yaml", []byte("name: s\nmethods: ["+list+"]"), &report); (report.Err() != nil) != (over == 1) {
				t.Errorf("%.60s, %d over: %v", list, over, report.Err())
			}
		}
	}
}

func TestATerminalsServicesListOnlySoMuch(t *testing.T) {
	var offer terminal.Capabilities
	for i := range 4 { // each is a little over a quarter of the limit
		source := fmt.Appendf(nil, "name: s%d\nmethods: [{name: m, description: %s}]", i, strings.Repeat("x", maxAdopted/4))
		offer.Services = append(offer.Services, terminal.Service{Source: source})
	}
	r := &Runtime{log: slog.New(slog.DiscardHandler), services: map[string][]*Service{}}
	if got := len(r.Adopt("hall", offer, nil)); got != 3 {
		t.Errorf("adopted %d services", got)
	}
}

func TestAKeyAtAndOverItsLimit(t *testing.T) {
	inHouse(t, "key", func(_ *testing.T, h *house) {
		keyed := func(size int) request {
			return request{arguments: `{"grams":1,"idempotency_key":"` + strings.Repeat("k", size) + `"}`}
		}
		h.expect(keyed(operation.MaxKey), success, 1)
		h.expect(keyed(operation.MaxKey+1), tool.InvalidParams, 1)
	})
}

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
	inHouse(t, "note", func(t *testing.T, h *house) {
		text := strings.Repeat("x", 4<<10-len(`{"a":""}`))
		for given, want := range map[string]string{text: `{"a":"` + text + `"}`, text + "x": `"(4097 bytes)"`} {
			h.call(request{method: "note", arguments: `{"a":"` + given + `"}`})
			if got := h.latest(journal.Committed).Arguments; string(got) != want {
				t.Errorf("stored %.40s, want %.40s", got, want)
			}
		}
	})
}
