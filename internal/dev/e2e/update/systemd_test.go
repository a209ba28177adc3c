package update_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestUnitsAreValidAndConfined(t *testing.T) {
	t.Parallel()
	for _, program := range []string{rig.HubProgram, rig.BridgeProgram} {
		name := program + ".service"
		text := string(must(os.ReadFile(filepath.Join(rig.Root(t), "systemd", name)))(t))
		text = strings.ReplaceAll(text, "/usr/bin/"+program, rig.Binary(t, program))
		unit := filepath.Join(rig.Files(t, map[string]string{name: text}), name)
		if out, err := exec.Command("systemd-analyze", "verify", unit).CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("verify %s (`make test` installs systemd): %v\n%s", name, err, out)
		}
		if out, err := exec.Command("systemd-analyze", "security", "--offline=true", "--threshold=30", unit).CombinedOutput(); err != nil {
			t.Errorf("%s is exposed: %v\n%s", name, err, out)
		}
	}
}

func TestProgramsNotifySystemd(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(rig.Option){
		"hub": func(env rig.Option) { rig.StartHub(t, env) },
		"bridge with no hub or devices": func(env rig.Option) {
			rig.NewTerminal(t, env, rig.Flags("--audio", "off", "--display", "off")).Start()
		},
	} {
		path := filepath.Join(t.TempDir(), "n")
		socket := must(net.ListenPacket("unixgram", path))(t)
		t.Cleanup(func() { _ = socket.Close() })
		start(rig.Env("NOTIFY_SOCKET="+path, "WATCHDOG_USEC=1500000"))
		_ = socket.SetDeadline(time.Now().Add(wait.Patience))
		for _, want := range []string{"READY=1", "WATCHDOG=1", "WATCHDOG=1"} {
			got := make([]byte, 100)
			if n, _, err := socket.ReadFrom(got); err != nil || string(got[:n]) != want {
				t.Fatalf("%s: want %s, got %q, %v", name, want, got[:n], err)
			}
		}
	}
}
