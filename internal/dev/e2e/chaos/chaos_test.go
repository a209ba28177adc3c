//go:build chaos

// Package chaos keeps calling the real programs while things break around them. `make chaos` runs it.
package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

var (
	duration = flag.Duration("duration", time.Minute, "how long to break things for")
	seed     = flag.Uint64("seed", 1, "chooses the faults, their order and their lengths")
)

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == stdioCommand {
		serveStdio(gate(os.Args[2]))
		return
	}
	m.Run()
}

// A world is all that runs.
type world struct {
	t      *testing.T
	began  time.Time
	random *rand.Rand // the schedule's alone, so that a seed repeats it

	hub           *rig.Hub
	url           string // its /mcp
	kitchen, hall *rig.Terminal
	pulse         *pulsetest.Rig
	device        *device
	remote        *remote
	stdio         gate
	hubChanges    atomic.Int64 // odd while the hub is down
}

const feeder = `
name: feeder
version: "1.0"
methods:
  - name: feed
    input: {nonce: {type: int, required: true}}
    output: {nonce: {type: int}}
    side_effect: true
    idempotent: false
    timeout_ms: 2000
    retry: {max_attempts: 3, backoff_ms: 50}
`

func newWorld(t *testing.T) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(*seed, 0)), pulse: pulsetest.Start(t), device: newDevice(t), remote: newRemote(t), stdio: newGate(t)}
	self, err := os.Executable()
	w.must(err)
	services := fmt.Sprintf("services: [{path: feeder.yaml, backend: {type: http, url: %q}}]", w.device.URL)
	dir := rig.Files(t, map[string]string{
		"feeder.yaml":   feeder,
		"stdio.yaml":    fmt.Sprintf("id: stdio\ncommand: [%q, %q, %q]", self, stdioCommand, w.stdio),
		"remote.yaml":   fmt.Sprintf("id: remote\nstreamable_http: {url: %q}", w.remote.URL),
		"hub.yaml":      "mcp: {" + services + ", providers: [{path: stdio.yaml}, {path: remote.yaml}]}",
		"terminal.yaml": "mcp: {" + services + ", providers: [{path: stdio.yaml}]}",
	})
	w.hub = rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "hub.yaml")))
	w.kitchen = w.hub.AddTerminal("kitchen", rig.Proxied(), rig.Flags("--config", filepath.Join(dir, "terminal.yaml")))
	w.hall = w.hub.AddTerminal("hall", rig.FullScreen(), rig.Proxied(), rig.Flags("--audio", "pulse"), rig.Env(w.pulse.Env()...))
	client := w.hub.Connect("/mcp", w.hub.Token("resident"))
	for _, name := range []string{"stdio_echo", "remote_echo", "kitchen_stdio_echo", "kitchen_feeder_feed"} {
		wait.For(t, name+" to be listed", func() bool { return slices.Contains(client.Names(), name) })
	}
	w.must(client.Close())
	w.url, w.began = w.hub.URL+"/mcp", time.Now()
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) say(format string, args ...any) {
	fmt.Printf("%7s  %s\n", time.Since(w.began).Round(time.Second), fmt.Sprintf(format, args...))
}

func TestChaos(t *testing.T) {
	w := newWorld(t)
	calls := newLoad(w)
	calls.awaitRecovery()

	w.say("seed %d, first half: faults and kills", *seed)
	w.torment(calls, slices.Concat(w.faults(), w.kills()))
	before := w.baseline(calls)

	w.say("second half: faults, and no kills")
	w.torment(calls, w.faults())
	w.compare(calls, before)

	calls.audit()
}
