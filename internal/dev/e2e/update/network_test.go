package update_test

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/rig"
)

func TestHubOnANetwork(t *testing.T) {
	t.Parallel()
	if !rig.Isolated(t) {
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
	rig.IP(t, "link set lo up")
	hub := rig.StartHub(t, rig.Flags("--listen", ":8770", "--tunnel-listen", ":8771", "--allow-host", "hub.example"))
	hub.WaitLog("plain HTTP beyond loopback")
	atTerminal()
	rig.IP(t, fmt.Sprintf("link add term type veth peer name hub netns %d", hub.PID()),
		"link set lo up", "addr add 192.0.2.9/24 dev term", "link set term up")
	atHub()
	rig.IP(t, "addr add 192.0.2.1/24 dev hub", "link set hub up")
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
	rig.IP(t, "addr flush dev hub", "addr add 192.0.2.2/24 dev hub")
	atTerminal()
	term.WaitLog(`connected to the hub" address=192\.0\.2\.2:8771`)
	if sockets := string(must(os.ReadFile("/proc/thread-self/net/udp"))(t)); strings.Count(sockets, "\n") != 1 {
		t.Errorf("the terminal keeps a port open:\n%s", sockets)
	}
}
