//go:build linux

package main

import (
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
)

func (b *bench) sound(t *testing.T) {
	hub, pulse := rig.StartHub(t), pulsetest.Start(t)
	hub.AddTerminal("kitchen", onPulse(pulse)...)
	c := hub.Connect("/mcp", hub.Token("bench"))
	var delays series
	for range 2*rounds - 1 {
		recording, began := pulse.Record(t), time.Now()
		answer := c.Go("play_tone", rig.Args{"tone": "ack"})
		for pulsetest.Peak(recording.Samples()) == 0 && time.Since(began) < time.Second {
			time.Sleep(time.Millisecond)
		}
		delays = append(delays, millisecondsSince(began))
		answer().OK()
		if pulsetest.Peak(recording.Stop()) == 0 {
			t.Fatal("the tone was never heard")
		}
	}
	b.atMost("Call sent to first sample at the sound server", delays, 50, " ms")
}

func (b *bench) screen(t *testing.T) {
	b.atMost("Avatar at 30 frames a second, 800×480", b.metric(t, "display", "Running/avatar", "%core", "-test.benchtime=1x"), 10, "% of a core")
	b.atMost("Clock", b.metric(t, "display", "Running/clock", "%core", "-test.benchtime=1x"), 0.5, "% of a core")
}

// metric runs one of a package's own benchmarks, and reads a figure from each result, or from its complaint of a budget.
func (b *bench) metric(t *testing.T, pkg, benchmark, unit string, flags ...string) (figures series) {
	flags = append(flags, "-test.run=^$", "-test.bench="+benchmark)
	out, err := rig.Command(t, nil, filepath.Join(b.tools, pkg+".test"), flags...).CombinedOutput()
	for _, figure := range regexp.MustCompile(`([\d.]+) `+unit).FindAllSubmatch(out, -1) {
		figures = append(figures, must(strconv.ParseFloat(string(figure[1]), 64)))
	}
	if figures == nil {
		t.Fatalf("Benchmark%s gave no %s: %v\n%s", benchmark, unit, err, out)
	}
	return figures
}
