package bridge

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"periph.io/x/conn/v3/gpio"
	"pgregory.net/rapid"

	"comstar/internal/dev/pulsetest"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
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

// try runs the doctor's check of one device.
func try(t *testing.T, b *bridge, part string) []health.Finding {
	return health.Run(t.Context(), time.Minute, slices.DeleteFunc(b.devices.Active(), func(c health.Check) bool { return c.Part != part }))
}

func TestPartsTellOffFromFailed(t *testing.T) {
	off, virtual := openVirtual(t, Options{Audio: "off", Display: "off"}, ""),
		openVirtual(t, Options{}, "pins: {led: GPIO17}\nvision: {camera: /dev/video9}")
	for _, part := range []string{"speaker", "microphone", "screen"} {
		wantPart(t, off.parts(), part, health.Off, "off")
		wantPart(t, virtual.parts(), part, health.OK, "simulated")
	}
	wantPart(t, virtual.parts(), "camera", health.Off, "not used yet")
	virtual.camera.Source = &view{t: t, b: virtual, cameraErr: errors.New("no such device")}
	virtual.camera.Try(t.Context())
	virtual.panel.Find = func(string) (gpio.PinIO, error) { return nil, errors.New("busy") }
	virtual.panel.Probe()
	wantPart(t, virtual.parts(), "camera", health.Failed, "no such device")
	wantPart(t, virtual.parts(), "pins", health.Failed, "restart")
	virtual.SetAsleep(true)
	wantPart(t, []health.Finding{virtual.camera.Try(t.Context())}, "camera", health.Off, "asleep")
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
		wantPart(t, try(t, b, "wake word"), "wake word", want, "")
		if want == health.Off {
			wantPart(t, try(t, b, "microphone"), "microphone", health.Warning, "digital silence")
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
	wantPart(t, try(t, b, "speaker"), "speaker", health.Warning, "muted")
}

func TestClockSkewAndTooManyDoctors(t *testing.T) {
	b := openVirtual(t, Options{}, "")
	for skew, want := range map[time.Duration]health.State{0: health.OK, -time.Hour: health.Warning} {
		b.room.Update(func(s *room.State) { s.Clock.Set(time.Now().Add(skew).Round(0)) })
		wantPart(t, []health.Finding{b.room.Snapshot().Clock.Finding()}, "clock", want, "the hub's")
	}
	for _, want := range []int{http.StatusOK, http.StatusServiceUnavailable} {
		b.doctors.Store(maxDoctors - 1)
		if want != http.StatusOK {
			b.doctors.Add(1)
		}
		if status, body := ask(b, http.MethodPost, "doctor", ""); status != want {
			t.Errorf("%d, want %d: %s", status, want, body)
		}
	}
	if status, _ := ask(b, http.MethodGet, "doctor", ""); status != http.StatusMethodNotAllowed {
		t.Errorf("a GET got %d", status)
	}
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
