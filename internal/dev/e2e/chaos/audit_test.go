//go:build chaos

package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/footprint"
	"comstar/internal/protocol/tool"
)

// audit holds the device's counts against what callers were told, and prints the tallies.
func (l *load) audit() {
	l.device.mu.Lock()
	defer l.device.mu.Unlock()
	for nonce, answers := range l.orders {
		acts, done := l.device.acts[nonce], slices.Contains(answers, succeeded)
		doubt := slices.Contains(answers, outcome(tool.Unknown)) || answers[len(answers)-1] == hubDown ||
			slices.Contains(answers, hubDown) && answers[len(answers)-1] == outcome(tool.Unavailable)
		if acts > 1 || done && acts == 0 || !done && !doubt && acts == 1 {
			l.t.Errorf("order %d was answered %v, and the device acted %d times", nonce, answers, acts)
		}
	}
	for _, lane := range l.lanes {
		l.say("%-20v slowest %-7v %s", lane, lane.slowest.Round(10*time.Millisecond), strings.TrimPrefix(fmt.Sprint(lane.outcomes), "map"))
	}
	l.say("seed %d: %d calls; %d orders, of which the device did %d", *seed, l.made.Load(), len(l.orders), len(l.device.acts))
}

// A measure is one thing that a program holds, and by how much it may differ without having leaked.
type measure struct {
	name        string
	value, room int
}

func (w *world) measure(calls *load) (all []measure) {
	calls.client.CloseIdleConnections()
	w.device.closeIdle()
	w.remote.closeIdle()
	time.Sleep(500 * time.Millisecond)
	add := func(name string, p *rig.Process, runtime footprint.Runtime) {
		proc := fmt.Sprint("/proc/", p.PID())
		descriptors, err := os.ReadDir(proc + "/fd")
		w.must(err)
		all = append(all,
			measure{name + " goroutines", runtime.Goroutines, 2},
			measure{name + " descriptors", len(descriptors), 2},
			measure{name + " children", children(p.PID()), 0},
			measure{name + " heap KiB", int(runtime.HeapBytes >> 10), 3 << 10},
			measure{name + " resident KiB", statusField(proc+"/status", "RssAnon"), 10 << 10})
	}
	runtime, err := operator.Runtime.Send(w.t.Context(), w.hub.Data, operator.None{})
	w.must(err)
	add("hub", w.hub.Process, runtime)
	for i, term := range []*rig.Terminal{w.kitchen, w.hall} {
		var status struct{ Runtime footprint.Runtime }
		if term.Get("status").Decode(&status); status.Runtime.Goroutines == 0 {
			w.t.Fatal("/control/status counts no goroutines")
		}
		add([]string{"kitchen", "hall"}[i], term.Process, status.Runtime)
	}
	return all
}

// streamsLinger is how long the hub keeps idle streams to a terminal.
const streamsLinger = 10 * time.Second

// baseline is the least of a few readings, so that work about to end leaves no room for a leak.
func (w *world) baseline(calls *load) []measure {
	time.Sleep(streamsLinger)
	least := w.measure(calls)
	for range 3 {
		for i, m := range w.measure(calls) {
			least[i].value = min(least[i].value, m.value)
		}
	}
	return least
}

// compare waits for every measure to come back to its baseline.
func (w *world) compare(calls *load, before []measure) {
	var after []measure
	var leaks []string
	for limit := time.Now().Add(wait.Patience); after == nil || leaks != nil && time.Now().Before(limit); {
		after, leaks = w.measure(calls), nil
		for i, m := range after {
			if m.value > before[i].value+m.room {
				leaks = append(leaks, m.name)
			}
		}
	}
	for i, m := range after {
		w.say("%-21s %6d -> %d", m.name, before[i].value, m.value)
	}
	if leaks != nil {
		w.t.Errorf("these did not come back: %s", strings.Join(leaks, ", "))
	}
}

// children counts zombies too.
func children(pid int) (count int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range paths {
		if statusField(path, "PPid") == pid {
			count++
		}
	}
	return count
}

// statusField is 0 for a process that has gone.
func statusField(path, name string) (value int) {
	text, _ := os.ReadFile(path)
	if match := regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(text); match != nil {
		value, _ = strconv.Atoi(string(match[1]))
	}
	return value
}
