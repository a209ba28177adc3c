package rig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Isolated reports whether this process has a network of its own, with only loopback in it.
// If not, it runs the test, with these flags, in a process that has.
func Isolated(t *testing.T, flags ...string) bool {
	t.Helper()
	const marker = "COMSTAR_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		interfaces, err := net.Interfaces()
		if err != nil || len(interfaces) == 0 || interfaces[0].Flags&net.FlagUp != 0 {
			t.Fatal("this network namespace is not a new one")
		}
		IP(t, "link set lo up")
		return true
	}
	self, err := os.Executable()
	check(t, err)
	programs := filepath.Dir(Binary(t, HubProgram))
	env := []string{marker + "=1", "COMSTAR_TEST_BIN=" + programs, "PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin"}
	cmd := Command(t, env, self, append(flags, "-test.v", "-test.run=^"+t.Name()+"$")...)
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	t.Logf("in a network namespace:\n%s", strings.ReplaceAll(string(out), "--- ", "")) // or they would count as this run's
	check(t, err)
	return false
}

// IP runs each command of `ip`. It is for a test that is [Isolated].
func IP(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if out, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s (`make test` installs iproute2): %v\n%s", command, err, out)
		}
	}
}
