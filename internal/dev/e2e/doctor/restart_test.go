package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/protocol/health"
)

func TestBothDoctorsSayWhyTheBridgeRestarted(t *testing.T) {
	t.Parallel()
	hub, ram := rig.StartHub(t), t.TempDir()
	term := hub.AddTerminal("kitchen", rig.Env("RUNTIME_DIRECTORY="+ram))
	says := func(state health.State, words string) {
		t.Helper()
		hub.WaitOffline("kitchen")
		term.Start()
		hub.WaitOnline("kitchen")
		term.WaitLog("connected to the hub")
		bridgeDoctor(t, term).want("restart", state, words)
	}
	end := func(signal os.Signal) {
		term.Signal(signal)
		term.Wait()
	}

	term.Stop()
	says(health.OK, "it was asked to stop")

	end(syscall.SIGKILL)
	bridgeDoctor(t, term, "--audio", "off").want("restart", health.Warning, "the bridge's last run: it was killed")
	says(health.Warning, "it was killed")

	end(syscall.SIGABRT)
	must.Succeed(t, os.WriteFile(filepath.Join(ram, "ended"), []byte("watchdog\n"), 0o600)) // as the unit does
	says(health.Warning, "systemd's watchdog ended it")

	end(syscall.SIGSEGV)
	says(health.Warning, "it crashed: SIGSEGV: segmentation violation; 3 of the last 4 restarts were unplanned")
	table := hub.Run("doctor").Stdout
	for _, words := range []string{"it crashed: SIGSEGV", ` INFO "bridge ready"`, "| at "} {
		if !strings.Contains(table, words) {
			t.Errorf("the hub's doctor lacks %q:\n%s", words, table)
		}
	}
}
