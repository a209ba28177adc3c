package terminal_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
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
	before, _ := usage(b, term.PID())
	for b.Loop() {
		time.Sleep(time.Second)
	}
	after, resident := usage(b, term.PID())
	core := 100 * (after - before) / b.Elapsed().Seconds()
	b.ReportMetric(resident, "MiB")
	b.ReportMetric(core, "%core")
	if resident > 32 || core > 3 {
		b.Errorf("%.1f MiB and %.1f%% of a core are over the budget of 32 MiB and 3%%", resident, core)
	}
}

func usage(b *testing.B, pid int) (cpuSeconds, residentMiB float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Fatal(err)
	}
	field := func(number int) float64 { // as proc_pid_stat(5) counts them
		value, _ := strconv.ParseFloat(strings.Fields(string(stat))[number-1], 64)
		return value
	}
	return (field(14) + field(15)) / 100, field(24) * float64(os.Getpagesize()) / (1 << 20)
}
