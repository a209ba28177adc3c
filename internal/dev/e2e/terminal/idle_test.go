package terminal_test

import (
	"testing"
	"time"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
)

// BenchmarkIdleBridge holds a paired bridge, with PulseAudio and an 800×480
// clock, to its budget. Run it without -race, and with -benchtime 20s.
func BenchmarkIdleBridge(b *testing.B) {
	hub := rig.StartHub(b)
	term := hub.AddTerminal("kitchen", append(onPulse(pulsetest.Start(b)), rig.FullScreen())...)
	hub.Run("call", "set_display", "mode=clock").OK()
	hub.Run("call", "play_tone", "tone=ack").OK()
	before := term.Usage()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	after := term.Usage()
	core := 100 * (after.CPU - before.CPU).Seconds() / b.Elapsed().Seconds()
	b.ReportMetric(after.MiB, "MiB")
	b.ReportMetric(core, "%core")
	if after.MiB > 28 || core > 3 {
		b.Errorf("%.1f MiB and %.1f%% of a core are over the budget of 28 MiB and 3%%", after.MiB, core)
	}
}
