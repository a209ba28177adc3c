package update_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/rig"
)

// isolated reports whether this process has a network of its own. If not, it runs the test in one that has.
func isolated(t *testing.T) bool {
	t.Helper()
	const marker = "COMSTAR_TEST_ISOLATED"
	if os.Getenv(marker) != "" {
		if interfaces := must(net.Interfaces())(t); len(interfaces) == 0 || interfaces[0].Flags&net.FlagUp != 0 {
			t.Fatal("this network namespace is not a new one")
		}
		return true
	}
	env := []string{marker + "=1", "COMSTAR_TEST_BIN=" + filepath.Dir(rig.Binary(t, rig.HubProgram)), "PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin"}
	cmd := rig.Command(t, env, must(os.Executable())(t), "-test.run=^"+t.Name()+"$")
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("in a network namespace: %v\n%s", err, out)
	}
	return false
}

func ip(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		if out, err := exec.Command("ip", strings.Fields(command)...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s (`make test` installs iproute2): %v\n%s", command, err, out)
		}
	}
}

func TestHubOnANetwork(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	// Programs start in this thread's namespace, which is the hub's or the terminal's.
	runtime.LockOSThread()
	here := func() (enter func()) {
		namespace := must(os.Open("/proc/thread-self/ns/net"))(t)
		t.Cleanup(func() { _ = namespace.Close() })
		return func() { must(0, unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET))(t) }
	}
	atTerminal := here()
	must(0, unix.Unshare(unix.CLONE_NEWNET))(t)
	atHub := here()
	ip(t, "link set lo up")
	hub := rig.StartHub(t, rig.Flags("--listen", ":8770", "--tunnel-listen", ":8771", "--allow-host", "hub.example"))
	hub.WaitLog("plain HTTP beyond loopback")
	atTerminal()
	ip(t, fmt.Sprintf("link add term type veth peer name hub netns %d", hub.PID()),
		"link set lo up", "addr add 192.0.2.9/24 dev term", "link set term up")
	atHub()
	ip(t, "addr add 192.0.2.1/24 dev hub", "link set hub up")
	atTerminal()

	hub.Tunnel = "192.0.2.1:8771"
	term := hub.AddTerminal("kitchen")
	for page, status := range map[string]int{
		"http://192.0.2.1:8770": http.StatusOK, "https://hub.example": http.StatusOK, "http://other.example": http.StatusForbidden,
	} {
		rig.HTTP(t, http.MethodGet, "http://192.0.2.1:8770/healthz", "", "Origin: "+page).Want(status)
	}
	rebound := []string{"Host: other.example:8770", "Origin: http://other.example:8770"}
	rig.HTTP(t, http.MethodGet, "http://192.0.2.1:8770/healthz", "", rebound...).Want(http.StatusForbidden)

	atHub()
	ip(t, "addr flush dev hub", "addr add 192.0.2.2/24 dev hub")
	atTerminal()
	term.WaitLog(`connected to the hub" address=192\.0\.2\.2:8771`)
	if sockets := string(must(os.ReadFile("/proc/thread-self/net/udp"))(t)); strings.Count(sockets, "\n") != 1 {
		t.Errorf("the terminal keeps a port open:\n%s", sockets)
	}
}
