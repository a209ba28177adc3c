package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/platform/cli"
	"comstar/internal/protocol/health"
)

func TestVerdicts(t *testing.T) {
	open, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	if os.Chmod(open, 0o777) != nil || os.WriteFile(file, nil, 0o600) != nil {
		t.Fatal("could not set the folders up")
	}
	today := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	for want, all := range map[health.State][]health.Finding{
		health.OK:      {disk("", diskLow), Clock(today, true), access(t.TempDir(), nil)},
		health.Warning: {disk("", diskLow-1), disk("", diskOut), Clock(today, false), access(filepath.Join(open, "none"), nil)},
		health.Failed:  {disk("", diskOut-1), Clock(time.Unix(0, 0), true), access(open, nil), access(file, nil)},
	} {
		for _, found := range all {
			if found.State != want {
				t.Errorf("want %s: %+v", want, found)
			}
		}
	}
}

func TestASlowDoctorSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out, hints strings.Builder
		err := Report(&cli.Env{Ctx: t.Context(), Out: &out, Err: &hints}, cli.Listing{}, func() []health.Finding {
			time.Sleep(8 * time.Second)
			return []health.Finding{health.Warn("clock", "late", "set it")}
		})
		if err != nil || strings.Count(hints.String(), "Still checking") != 2 ||
			out.String() != "  warning  clock  late\n                  fix: set it\n" {
			t.Errorf("%v, after %q and %q", err, &hints, &out)
		}
	})
}
