package update_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// A fragile update runs the real bridge until it is broken, and then dies at every start.
type fragile struct{ file, bridge string }

func newFragile(t *testing.T, standIn []byte) fragile {
	bridge := filepath.Join(t.TempDir(), "bridge")
	if err := os.Symlink(rig.Binary(t, rig.BridgeProgram), bridge); err != nil {
		t.Fatal(err)
	}
	return fragile{release(t, standIn, bridge), bridge}
}

func (f fragile) breakDown(t *testing.T) {
	if err := os.WriteFile(f.bridge+".broken", nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

// runOnce starts the terminal as a service manager would, and requires that it fails.
func runOnce(t *testing.T, term *rig.Terminal, flags ...string) {
	t.Helper()
	args := append([]string{"run", "--control", "127.0.0.1:0", "--audio", "off", "--display", "off"}, flags...)
	if out := term.Run(args...); out.Code == 0 {
		t.Fatalf("the terminal did not fail: %s", out.Stderr)
	}
}

func stored(t *testing.T, term *rig.Terminal) int {
	return len(must(filepath.Glob(filepath.Join(term.Data, "updates", "*", "comstar-bridge")))(t))
}

// awaitRollback waits for the terminal to run a version in its own process again, and to answer.
func awaitRollback(t *testing.T, hub *rig.Hub, term *rig.Terminal) {
	t.Helper()
	term.WaitLog(`(?s)rolled an update back.*exit status 5.*connected to the hub`)
	wait.For(t, "the terminal to take calls", func() bool { return hub.Run("call", "volume_get").Code == 0 })
	if exe := must(os.Readlink(fmt.Sprintf("/proc/%d/exe", term.PID())))(t); exe != rig.Binary(t, rig.BridgeProgram) {
		t.Errorf("%s runs", exe)
	}
}

func TestAnUpdateThatDiesAtEveryStartIsRolledBack(t *testing.T) {
	t.Parallel()
	standIn := buildStandIn(t)
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen")
	updates := []fragile{newFragile(t, standIn), newFragile(t, standIn)}
	for _, update := range updates {
		says(t, hub.Run("update", "kitchen", update.file, "--within", "15s"), 0, "updated")
	}
	for left := 1; left >= 0; left-- {
		term.Stop()
		updates[left].breakDown(t)
		runOnce(t, term)
		term.Start()
		awaitRollback(t, hub, term)
		if got := stored(t, term); got != left {
			t.Fatalf("%d updates are stored, want %d", got, left)
		}
	}
	if out := hub.Run("doctor"); !strings.Contains(out.Stdout, "was rolled back") {
		t.Errorf("the doctor says:\n%s", out.Stdout)
	}
}

// A launcher of the first release only replaces itself with the update, which must then watch itself.
func TestAnUpdateUnderAnOlderLauncherIsRolledBack(t *testing.T) {
	t.Parallel()
	update := newFragile(t, buildStandIn(t))
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen")
	says(t, hub.Run("update", "kitchen", update.file, "--within", "15s"), 0, "updated")
	term.Kill()
	update.breakDown(t)
	term.Start(rig.Env("COMSTAR_BRIDGE_LAUNCHER=" + rig.Binary(t, rig.BridgeProgram)))
	awaitRollback(t, hub, term)
}

func TestPowerCutsAndMistakesRollNothingBack(t *testing.T) {
	t.Parallel()
	standIn := buildStandIn(t)
	hub := rig.StartHub(t)
	term := hub.AddTerminal("kitchen")
	says(t, hub.Run("update", "kitchen", newFragile(t, standIn).file, "--within", "15s"), 0, "updated")
	for range 5 {
		term.Kill()
		term.Start()
	}
	term.Stop()

	taken := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer taken.Close()
	for range 2 {
		runOnce(t, term, "--control", taken.Addr().String())
	}
	term.Start()
	if strings.Contains(term.Log(), "rolled an update back") || stored(t, term) != 1 {
		t.Fatal("the update was rolled back")
	}

	// It is being watched now, and still takes an update.
	wait.For(t, "the terminal to take calls", func() bool { return hub.Run("call", "volume_get").Code == 0 })
	says(t, hub.Run("update", "kitchen", newFragile(t, standIn).file, "--within", "15s"), 0, "updated")
}
