package formats_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

// makeNewer raises a store's version, and returns a check that it has stayed so.
func makeNewer(t *testing.T, path string) (untouched func()) {
	text := strings.Replace(read(t, path), `"version": 1`, `"version": 9999`, 1)
	if filepath.Ext(path) == ".db" {
		const userVersion = 60 // its offset in SQLite's header
		text = text[:userVersion] + "\x00\x00\x27\x0f" + text[userVersion+4:]
	}
	must.Succeed(t, os.WriteFile(path, []byte(text), 0o600))
	return func() {
		t.Helper()
		if read(t, path) != text {
			t.Errorf("%s was changed", path)
		}
	}
}

// The packages that own the other stores test the same of them.
func TestANewerStoreStopsTheStartUntouched(t *testing.T) {
	t.Parallel()
	hub := copyOf(t, first+"hub")
	defer makeNewer(t, filepath.Join(hub, "hub.db"))()
	rig.Run(t, nil, rig.HubProgram, "serve", "--data", hub, "--listen", "127.0.0.1:0", "--tunnel-listen", "127.0.0.1:0").Fails(1, "upgrade comstar")

	bridge := unpairedCopy(t)
	defer makeNewer(t, filepath.Join(bridge, "hub-alerts.json"))()
	rig.Run(t, nil, rig.BridgeProgram, "run", "--data", bridge, "--control", "127.0.0.1:0", "--audio", "off", "--display", "off").Fails(1, "upgrade comstar")
}

func TestANewerStoreStopsItsServiceUntouched(t *testing.T) {
	t.Parallel()
	data := copyOf(t, first+"hub")
	defer makeNewer(t, filepath.Join(data, "alerts.json"))()
	defer makeNewer(t, filepath.Join(data, "data-sync.db"))()
	hub := startHub(t, data, "--config", filepath.Join(startDevice(t).config, "agent.yaml"))
	client := hub.Connect("/mcp", token("full"))
	for name, args := range map[string]rig.Args{"iot_alert_trigger": {"message": "Fire"}, "iot_data_sync_enqueue": {"record": "d"}} {
		if fault := client.Call(name, args).Fails(tool.Unavailable); !strings.Contains(fault.Message, "upgrade comstar") {
			t.Errorf("%s says %q", name, fault.Message)
		}
	}
	hub.Stop()
}

func TestANewerUpdateStateIsLeftUntouched(t *testing.T) {
	t.Parallel()
	hub := startHub(t, copyOf(t, first+"hub"))
	data := copyOf(t, first+"bridge", storedHub, hub.Tunnel)
	defer makeNewer(t, filepath.Join(data, "updates", "state.json"))()
	term := rig.NewTerminal(t, rig.Flags("--data", data))
	term.Start()
	term.WaitLog("running the installed version.*upgrade comstar")
	hub.WaitOnline("kitchen")
	if out := hub.Run("update", "kitchen", rig.Signed(t, rig.Binary(t, rig.BridgeProgram))); out.Code != 1 || !strings.Contains(out.Stdout, "upgrade comstar") {
		t.Errorf("an update gives %d: %s", out.Code, out.Stdout)
	}
}

func TestANewerTicketIsRefused(t *testing.T) {
	t.Parallel()
	newer := strings.Replace(read(t, first+"ticket"), "comstar1-", "comstar9999-", 1)
	rig.NewTerminal(t).Run("pair", newer).Fails(1, "from a newer hub")
}
