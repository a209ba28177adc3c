package formats_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/routine"
)

func TestTheRecordOfRoutinesOpensAndIsInBackups(t *testing.T) {
	t.Parallel()
	backup, restored := filepath.Join(t.TempDir(), "backup.tar.gz"), rig.Files(t, nil)
	startHub(t, copyOf(t, "testdata/6-routines")).Run("backup", backup).OK()
	rig.Run(t, nil, rig.HubProgram, "restore", "--data", restored, backup).OK()

	hub := startHub(t, restored)
	var list []routine.Status
	hub.Run("routines", "--json").JSON(&list)
	stored := func(f routine.Firing) bool {
		return f.Outcome == routine.OK && f.At.Format("2006-01-02 15:04 -07:00") == "2026-12-31 07:19 +05:45"
	}
	if len(list) != 2 || !slices.ContainsFunc(list[0].Firings, stored) || !slices.ContainsFunc(list[1].Firings, stored) {
		t.Errorf("the routines are %+v", list)
	}

	hub.Stop()
	defer makeNewer(t, filepath.Join(restored, routine.FileName))()
	hub.Start()
	if table := hub.Run("routines").OK(); !strings.Contains(table, "format 9999") {
		t.Errorf("with a newer record, the routines are:\n%s", table)
	}
	hub.Stop()
}
