//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
)

func onPulse(pulse *pulsetest.Rig) []rig.Option {
	return []rig.Option{rig.FullScreen(), rig.Env(pulse.Env()...), rig.Flags("--audio", "pulse", "--speaker", "spk", "--mic", "mic")}
}

// memory reads the plain resident size. That depends on how the program's file came into the page cache,
// so it sets up both ways, each with a copy of its own, and holds both to the target.
func (b *bench) memory(t *testing.T) {
	const settle, watch = 10, 30 // seconds
	hub := rig.StartHub(t)
	c := hub.Connect("/mcp", hub.Token("bench"))
	bridges := []struct {
		room, how string
		cached    bool
		terminal  *rig.Terminal
		sizes     series
		before    time.Duration // its processor time
	}{
		{room: "cold", how: "read from the disk, as after a boot"},
		{room: "fresh", how: "just written, as after an update", cached: true},
	}
	for i, bridge := range bridges {
		terminal := hub.AddTerminal(bridge.room, onPulse(pulsetest.Start(t))...)
		terminal.Stop()
		hub.WaitOffline(bridge.room)
		terminal.Start(rig.Programs(b.copyBridge(t, bridge.cached)))
		hub.WaitOnline(bridge.room)
		bridges[i].terminal = terminal
	}
	time.Sleep(settle * time.Second)
	for i, bridge := range bridges { // after start-up, so that what they take is still counted
		c.Call("set_display", rig.Args{"room": bridge.room, "mode": "clock"}).OK()
		c.Call("play_tone", rig.Args{"room": bridge.room, "tone": "ack"}).OK()
		bridges[i].before = bridge.terminal.Usage().CPU
	}
	began := time.Now()
	for range watch {
		time.Sleep(time.Second)
		for i, bridge := range bridges {
			bridges[i].sizes = append(bridges[i].sizes, bridge.terminal.Usage().MiB)
		}
	}
	for _, bridge := range bridges {
		if mic := c.Call("mic_status", rig.Args{"room": bridge.room}).OK(); !mic.Has(`{"muted":false,"deviceOk":true}`) {
			t.Fatalf("the bridge was not listening: %s", mic.Body)
		}
		b.row("Bridge resident, listening, with sound and screen; its file "+bridge.how,
			bridge.sizes.text(" MiB"), "≤ 28 MiB throughout", b.verdict(slices.Max(bridge.sizes) <= 28))
		spent := bridge.terminal.Usage().CPU - bridge.before
		b.atMost("Its share of a core, in silence", series{100 * spent.Seconds() / time.Since(began).Seconds()}, 3, "%")
	}
}

// copyBridge returns the copy's folder. That is beside the benchmark, since /tmp may be in memory.
func (b *bench) copyBridge(t *testing.T, cached bool) (dir string) {
	dir = must(os.MkdirTemp(b.tools, "bridge"))
	t.Cleanup(func() { check(os.RemoveAll(dir)) })
	file := must(os.OpenFile(filepath.Join(dir, rig.BridgeProgram), os.O_WRONLY|os.O_CREATE, 0o700))
	defer file.Close()
	must(file.Write(must(os.ReadFile(rig.Binary(t, rig.BridgeProgram)))))
	check(file.Sync())
	if !cached {
		check(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
	}
	return dir
}
