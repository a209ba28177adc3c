package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/wake"
)

func wantPart(t *testing.T, parts []health.Finding, part string, state health.State, words string) {
	t.Helper()
	if !slices.ContainsFunc(parts, func(f health.Finding) bool {
		return f.Part == part && f.State == state && strings.Contains(f.Detail+f.Fix, words)
	}) {
		t.Errorf("want %s %s with %q, in %+v", part, state, words, parts)
	}
}

func TestPartsTellOffFromFailed(t *testing.T) {
	off, virtual := openVirtual(t, Options{Audio: "off", Display: "off"}, ""), openVirtual(t, Options{}, "pins: {led: GPIO17}\nvision: {camera: /dev/video9}")
	for _, part := range []string{"speaker", "microphone", "screen"} {
		wantPart(t, off.parts(), part, health.Off, "off")
		wantPart(t, virtual.parts(), part, health.OK, "simulated")
	}
	wantPart(t, virtual.parts(), "camera", health.Off, "not used yet")
	virtual.score(t.Context(), errors.New("no such device"))
	virtual.pinFault = "busy"
	wantPart(t, virtual.parts(), "camera", health.Failed, "no such device")
	wantPart(t, virtual.parts(), "pins", health.Failed, "restart")
	virtual.SetAsleep(true)
	wantPart(t, []health.Finding{virtual.checkCamera(t.Context())}, "camera", health.Off, "asleep")
}

func TestTheWakeWordIsCheckedByStartingIt(t *testing.T) {
	pulsetest.Start(t).Setenv(t)
	for want, word := range map[health.State]wake.Config{health.OK: {}, health.Off: {Engine: "off"}, health.Failed: {Phrase: "hey zzxqy"}} {
		config, options := defaultConfig(), Options{Data: t.TempDir(), Audio: "pulse", Display: "off"}
		config.Wake = word
		b, release, err := borrowDevices(t.Context(), options, config)
		if err != nil {
			t.Fatal(err)
		}
		wantPart(t, health.Run(t.Context(), time.Minute, []health.Check{health.One("", b.checkWord)}), "wake word", want, "")
		if want == health.Off {
			wantPart(t, []health.Finding{b.checkMic(t.Context())}, "microphone", health.Warning, "digital silence")
			before := b.audio.NextFrame()
			tap := b.audio.Tap(0)
			if frame, err := tap.Read(t.Context()); err != nil || frame.Index < before {
				t.Errorf("with no wake word, frame %d outlived the check: %v", frame.Index, err)
			}
			tap.Close()
		}
		release()
	}
}

func TestAStoppedBridgesDoctorKnowsThatTheSpeakerIsMuted(t *testing.T) {
	options := Options{Data: t.TempDir(), Audio: "virtual", Display: "off"}
	ask(openVirtual(t, options, ""), http.MethodPost, "volume", `{"action":"mute","muted":true}`)
	b, release, err := borrowDevices(t.Context(), options, defaultConfig())
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	wantPart(t, []health.Finding{b.checkSpeaker(t.Context())}, "speaker", health.Warning, "muted")
}

func TestClockSkewAndTooManyDoctors(t *testing.T) {
	b := openVirtual(t, Options{}, "")
	for skew, want := range map[time.Duration]health.State{0: health.OK, -time.Hour: health.Warning} {
		b.clock.set(time.Now().Add(skew).Round(0))
		wantPart(t, []health.Finding{b.checkClock(t.Context())}, "clock", want, "the hub's")
	}
	for _, want := range []int{http.StatusOK, http.StatusServiceUnavailable} {
		b.examinations.Store(maxExaminations - 1)
		if want != http.StatusOK {
			b.examinations.Add(1)
		}
		if status, body := ask(b, http.MethodPost, "doctor", ""); status != want {
			t.Errorf("%d, want %d: %s", status, want, body)
		}
	}
	if status, _ := ask(b, http.MethodGet, "doctor", ""); status != http.StatusMethodNotAllowed {
		t.Errorf("a GET got %d", status)
	}
}

func TestADipInVoltageIsRememberedForADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sys := fstest.MapFS{}
		power := &powerWatch{sys: sys}
		after := func(file, text string) []health.Finding {
			sys[file] = &fstest.MapFile{Data: []byte(text)}
			power.look()
			return power.part()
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
		if power.watch(watching, slog.New(slog.NewTextHandler(&log, nil))); strings.Count(log.String(), "under-voltage") != 1 {
			t.Errorf("the log is %q", &log)
		}
		time.Sleep(time.Hour)
		wantPart(t, after(alarm, "0\n"), "power", health.Warning, "1h0m0s ago")
		time.Sleep(dipRemembered)
		wantPart(t, after(alarm, "0\n"), "power", health.OK, "")
	})
}

func TestTheRecentLogKeepsTheNewestWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var recent recentLog
		log := recent.beside(slog.New(slog.DiscardHandler))
		count := rapid.IntRange(1, 1200).Draw(r, "count")
		padding := strings.Repeat("x", rapid.IntRange(0, 1200).Draw(r, "padding"))
		for i := range count {
			log.Info(fmt.Sprintf("n%d.%s", i+1, padding))
		}
		kept, _ := recent.tail(t.Context(), terminal.LogRequest{Lines: 5000})
		last := kept.Lines[len(kept.Lines)-1]
		if len(strings.Join(kept.Lines, "")) > recentBytes || len(kept.Lines) > terminal.MaxLogLines || len(kept.Lines) < min(count, 64) ||
			len(last) > terminal.MaxLogLine || !strings.Contains(last, fmt.Sprintf("n%d.", count)) {
			r.Fatalf("%d lines, ending %.80q", len(kept.Lines), last)
		}
	})
}
