package doctor

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/health"
)

func TestMain(m *testing.M) { rig.Main(m) }

type report struct {
	t     *testing.T
	found []health.Finding
}

// read holds a doctor's output to what every one promises.
func read(t *testing.T, out rig.Output) report {
	t.Helper()
	r, code := report{t: t}, 0
	if err := json.Unmarshal([]byte(out.Stdout), &r.found); err != nil {
		t.Fatalf("%v: %s%s", err, out.Stdout, out.Stderr)
	}
	for _, f := range r.found {
		if f.State == health.Failed {
			code = 1
		}
		if bad := f.State == health.Failed || f.State == health.Warning; bad != (f.Fix != "") {
			t.Errorf("only what is wrong has a fix, and always: %+v", f)
		}
	}
	if out.Code != code {
		t.Errorf("exit status %d, want %d: %s", out.Code, code, out.Stderr)
	}
	return r
}

func hubDoctor(t *testing.T, hub *rig.Hub, flags ...string) report {
	t.Helper()
	return read(t, hub.Run(append([]string{"doctor", "--json"}, flags...)...))
}

func bridgeDoctor(t *testing.T, term *rig.Terminal, flags ...string) report {
	t.Helper()
	return read(t, term.Run(append([]string{"doctor", "--json", "--display", "virtual", "--control", strings.TrimPrefix(term.URL, "http://")}, flags...)...))
}

// has takes a part as "PART" or "ROOM/PART", and words of its detail or fix.
func (r report) has(part string, state health.State, words string) bool {
	return slices.ContainsFunc(r.found, func(f health.Finding) bool {
		return strings.TrimPrefix(f.Room+"/"+f.Part, "/") == part && f.State == state && strings.Contains(f.Detail+"\n"+f.Fix, words)
	})
}

func (r report) want(part string, state health.State, words string) {
	r.t.Helper()
	if !r.has(part, state, words) {
		all, _ := json.MarshalIndent(r.found, "", " ")
		r.t.Fatalf("want %s %s with %q, in %s", part, state, words, all)
	}
}

func configFile(t *testing.T, text string) string {
	return filepath.Join(rig.Files(t, map[string]string{"config.yaml": text}), "config.yaml")
}
