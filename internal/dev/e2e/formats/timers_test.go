package formats_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/terminal"
)

func TestStoredTimersOpen(t *testing.T) {
	t.Parallel()
	hub := startHub(t, copyOf(t, first+"hub"))
	data := copyOf(t, first+"bridge", storedHub, hub.Tunnel)
	must.Succeed(t, os.CopyFS(data, os.DirFS("testdata/5-timers")))
	term := rig.NewTerminal(t, rig.Flags("--data", data))
	term.Start()
	hub.WaitOnline("kitchen")

	var list terminal.TimerList
	hub.Connect("/mcp", token("full")).Call("timer_list", rig.Args{"room": "kitchen"}).OK().Decode(&list)
	got := map[terminal.Timer]bool{}
	for _, timer := range list.Timers { // their states depend on today's date
		due, err := time.Parse(time.RFC3339, timer.Due)
		must.Succeed(t, err)
		got[terminal.Timer{ID: timer.ID, Name: timer.Name, Seconds: timer.Seconds, Due: due.UTC().Format(time.DateTime)}] = true
	}
	if !got[terminal.Timer{ID: 1, Name: "pasta", Seconds: 600, Due: "2026-12-31 01:30:13"}] ||
		!got[terminal.Timer{ID: 2, Due: "2026-12-31 07:30:00"}] {
		t.Errorf("the timers are %+v", list.Timers)
	}

	term.Stop()
	defer makeNewer(t, filepath.Join(data, "timers.json"))()
	rig.Run(t, nil, rig.BridgeProgram, "run", "--data", data, "--control", "127.0.0.1:0", "--audio", "off", "--display", "off").
		Fails(1, "upgrade comstar")
}
