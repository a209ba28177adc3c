package formats_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/terminal"
)

func TestStoredSettingsFromTheHubOpen(t *testing.T) {
	t.Parallel()
	hub := startHub(t, copyOf(t, first+"hub"))
	data := copyOf(t, first+"bridge", storedHub, hub.Tunnel)
	must.Succeed(t, os.CopyFS(data, os.DirFS("testdata/10-hub-settings")))
	must.Succeed(t, os.Remove(filepath.Join(data, "settings.json"))) // it has a brightness from the tool, which would win
	term := rig.NewTerminal(t, rig.Flags("--data", data))
	term.Start()
	hub.WaitOnline("kitchen")

	var settings []terminal.Setting
	hub.Run("room", "show", "kitchen", "--json").JSON(&settings)
	var got []string
	for _, s := range settings {
		got = append(got, s.Value)
	}
	if want := []string{"virtual", "virtual", "off", "180", "60%", "22:00-07:00", "Europe/Berlin"}; !slices.Equal(got, want) {
		t.Errorf("the settings are %q, want %q", got, want)
	}

	term.Stop()
	defer makeNewer(t, filepath.Join(data, "hub-settings.json"))()
	rig.Run(t, nil, rig.BridgeProgram, "run", "--data", data, "--control", "127.0.0.1:0", "--audio", "off", "--display", "off").
		Fails(1, "upgrade comstar")
}
