// Package code pairs the real programs by code, on a network of their own.
package code

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

type status struct {
	Mode string
	Link struct{ State, Room, Code, Advice string }
}

func await(t *testing.T, term *rig.Terminal, what string, holds func(status) bool) (s status) {
	t.Helper()
	wait.For(t, what, func() bool {
		s = status{}
		term.Get("status").Want(http.StatusOK).Decode(&s)
		return holds(s)
	})
	return s
}

func TestPairingByCodeAmongTwoHubs(t *testing.T) {
	if !rig.Isolated(t) {
		return
	}
	runtime.LockOSThread()
	terminals, err := os.Open("/proc/thread-self/ns/net") // programs start in this thread's namespace
	must.Succeed(t, err)
	defer terminals.Close()
	terminalNet := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), terminals.Fd())
	must.Succeed(t, unix.Unshare(unix.CLONE_NEWNET))
	rig.IP(t, "link set lo up", "link add hub type veth peer name term netns "+terminalNet,
		"addr add 192.0.2.1/24 dev hub", "link set hub up")
	ours, theirs := rig.StartHub(t, rig.Flags("--tunnel-listen", ":8771")), rig.StartHub(t, rig.Flags("--tunnel-listen", ":8772"))
	must.Succeed(t, unix.Setns(int(terminals.Fd()), unix.CLONE_NEWNET))
	term := rig.NewTerminal(t, rig.Env("COMSTAR_PAIR_BY_CODE=on"))
	term.Start()
	first := await(t, term, "a code with no network", func(s status) bool { return s.Link.Code != "" })
	advice := first.Link.Advice
	if first.Mode != "clock" || !strings.Contains(advice, "No hub found") || !strings.Contains(advice, first.Link.Code) {
		t.Errorf("with no hub: %+v", first)
	}
	term.Stop()
	rig.IP(t, "addr add 192.0.2.9/24 dev term", "link set term up")
	term.Start()
	code := await(t, term, "the code on the screen", func(s status) bool { return s.Mode == "code" }).Link.Code
	if code != first.Link.Code {
		t.Errorf("a restart changed the code from %s to %s", first.Link.Code, code)
	}
	for _, hub := range []*rig.Hub{ours, theirs} {
		wait.For(t, "each hub to list it", func() bool { return strings.Contains(hub.Run("waiting").OK(), "192.0.2.9") })
	}

	ours.Run("approve", code).Fails(2, "CODE ROOM")
	ours.Run("approve", code, " ").Fails(1, "room")
	ours.Tunnel = "192.0.2.1:8771"
	old := ours.AddTerminal("Living room", rig.Env("COMSTAR_PAIR_BY_CODE=on"))
	ours.Run("invite", "living room").OK()
	approval := ours.Run(append(append([]string{"approve"}, strings.Split(code, "-")...), "Living room")...)
	if !strings.Contains(approval.OK(), "192.0.2.9") || !strings.Contains(approval.Stderr, "replaces") {
		t.Errorf("approve says %+v", approval)
	}
	ours.Run("call", "play_tone", "tone=ack").OK()
	ours.WaitLog(`(?s)"withdrew a ticket" audit=access by=socket.*"paired a terminal" audit=access by=socket .*why="its code was approved"`)
	await(t, term, "no more code", func(s status) bool {
		return s.Link.State == "online" && s.Link.Code+s.Link.Advice == "" && s.Mode == "clock"
	})

	spare := await(t, old, "the replaced terminal's code", func(s status) bool { return s.Mode == "code" })
	if spare.Link.State != "unpaired" || !strings.Contains(spare.Link.Advice, "The hub has unpaired") {
		t.Errorf("the replaced terminal: %+v", spare)
	}
	theirs.Run("approve", spare.Link.Code, "hall").OK()
	await(t, old, "its new room", func(s status) bool { return s.Link.State == "online" && s.Link.Room == "hall" })
	for _, hub := range []*rig.Hub{ours, theirs} {
		if list := hub.Run("waiting", "--json").OK(); list != "[]" {
			t.Errorf("paired terminals still wait: %s", list)
		}
	}
	for _, log := range []string{term.Log(), ours.Log()} {
		if strings.Contains(strings.ReplaceAll(log, "-", ""), strings.ReplaceAll(code, "-", "")) {
			t.Errorf("the code is in a log:\n%s", log)
		}
	}
}
