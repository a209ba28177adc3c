package checks

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"comstar/internal/protocol/health"
)

func wantPart(t *testing.T, parts []health.Finding, part string, state health.State, words string) {
	t.Helper()
	if !slices.ContainsFunc(parts, func(f health.Finding) bool {
		return f.Part == part && f.State == state && strings.Contains(f.Detail+f.Fix, words)
	}) {
		t.Errorf("want %s %s with %q, in %+v", part, state, words, parts)
	}
}

func TestADipInVoltageIsRememberedForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sys := fstest.MapFS{}
		power := &Power{Sys: sys}
		after := func(file, text string) []health.Finding {
			sys[file] = &fstest.MapFile{Data: []byte(text)}
			power.look()
			return power.Known()
		}
		if found := after("class/hwmon/hwmon0/name", "cpu_thermal\n"); found != nil {
			t.Errorf("another machine has %+v", found)
		}
		const alarm = "class/hwmon/hwmon1/in0_lcrit_alarm"
		wantPart(t, after("firmware/devicetree/base/model", "Raspberry Pi 4 Model B Rev 1.4\x00"), "power", health.Off, "not measured")
		after("class/hwmon/hwmon1/name", "rpi_volt\n")
		wantPart(t, after(alarm, "0\n"), "power", health.OK, "")
		wantPart(t, after(alarm, "1\n"), "power", health.Failed, "power supply")
		var log strings.Builder
		sys[alarm].Data = []byte("0\n")
		power.look()
		sys[alarm].Data = []byte("1\n")
		watching, stop := context.WithTimeout(t.Context(), 2*powerPoll+time.Millisecond)
		defer stop()
		if power.Run(watching, slog.New(slog.NewTextHandler(&log, nil))); strings.Count(log.String(), "under-voltage") != 1 {
			t.Errorf("the log is %q", &log)
		}
		time.Sleep(time.Hour)
		wantPart(t, after(alarm, "0\n"), "power", health.Warning, "1h0m0s ago")
		time.Sleep(dipRemembered)
		wantPart(t, after(alarm, "0\n"), "power", health.OK, "")
	})
}

func TestTheImagesModuleGivesUnderVoltageNowAndSinceBoot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sys := fstest.MapFS{"firmware/devicetree/base/model": {Data: []byte("Raspberry Pi 5 Model B Rev 1.0\x00")}}
		power := &Power{Sys: sys}
		after := func(flags string) []health.Finding {
			sys[firmwareFlags] = &fstest.MapFile{Data: []byte(flags)}
			return power.Check()
		}
		wantPart(t, after(""), "power", health.Off, "not measured")
		wantPart(t, after("0xfffffffff\n"), "power", health.Off, "not measured")
		wantPart(t, after("0x0\n"), "power", health.OK, "no under-voltage")
		wantPart(t, after("0xe000e\n"), "power", health.OK, "no under-voltage") // only hot
		wantPart(t, after("0x50000\n"), "power", health.Warning, "at some time since boot")
		time.Sleep(dipRemembered)
		wantPart(t, after("0x50000\n"), "power", health.OK, "since boot, but none seen for a day")
		wantPart(t, after("0x50005\n"), "power", health.Failed, "under-voltage now")
		time.Sleep(time.Minute)
		wantPart(t, after("0x50000\n"), "power", health.Warning, "1m0s ago")
	})
}
