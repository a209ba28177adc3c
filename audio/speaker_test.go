//go:build cgo

package audio

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/wait"
)

func startRig(t testing.TB) *pulsetest.Rig {
	rig := pulsetest.Start(t)
	rig.Setenv(t)
	return rig
}

func onBothBackends(t *testing.T, test func(t *testing.T, rig *pulsetest.Rig, backend string)) {
	for _, backend := range []string{"pulse", "alsa"} {
		t.Run(backend, func(t *testing.T) { test(t, startRig(t), backend) })
	}
}

// wantHeardAt plays sound and checks what reaches the room.
func wantHeardAt(t *testing.T, rig *pulsetest.Rig, s *System, sound Sound, percent float64) []int16 {
	t.Helper()
	recording := rig.Record(t)
	heard, err := s.Play(t.Context(), sound)
	must.Succeed(t, err)
	room := recording.Stop()
	got, want := pulsetest.Peak(room), pulsetest.Peak(sound.Samples)*percent*percent*percent/1e6
	if heard != (percent > 0) || math.Abs(got-want) > want/20 {
		t.Fatalf("heard %v with peak %.4f; want %.4f, for %v%%", heard, got, want, percent)
	}
	return room
}

func beep() Sound { return hum(60*time.Millisecond, 16000) }

// startHum returns once the room hears the first of a minute's hum.
func startHum(ctx context.Context, t *testing.T, rig *pulsetest.Rig, s *System, urgent bool) <-chan error {
	recording, sound := rig.Record(t), hum(time.Minute, 8000)
	sound.Urgent = urgent
	done := playAsync(ctx, s, sound)
	wait.For(t, "the hum is heard", func() bool { return pulsetest.Peak(recording.Samples()) > 0 })
	return done
}

func TestTonesAreHeardAtTheVolumeSet(t *testing.T) {
	onBothBackends(t, func(t *testing.T, rig *pulsetest.Rig, backend string) {
		s := open(t, Config{Backend: backend, Volume: &Volume{Percent: 30}, MicMuted: true})
		percent := 30 // the first sound finds the volume restored
		for name, want := range map[string][]int{"ack": {659, 988}, "error": {440, 349}, "attention": {784, 1047, 1319}} {
			tone, _ := Tone(name)
			if got := pulsetest.Pitches(wantHeardAt(t, rig, s, tone, float64(percent))); !slices.Equal(got, want) {
				t.Errorf("%s sounded as %v, want %v", name, got, want)
			}
			percent += 20
			must.Succeed(t, s.SetVolume(Volume{Percent: percent}))
		}
	})
}

func TestOnlyUrgentSoundsPassMute(t *testing.T) {
	onBothBackends(t, func(t *testing.T, rig *pulsetest.Rig, backend string) {
		muted, alarm := Volume{Percent: 20, Muted: true}, beep()
		alarm.Urgent = true
		s := open(t, Config{Backend: backend, Volume: &muted, MicMuted: true})
		ctx, cancel := context.WithCancel(t.Context())
		ordinary := playAsync(ctx, s, hum(time.Minute, 8000))
		recording := rig.Record(t)
		must.Succeed(t, <-playAsync(t.Context(), s, beep()))
		if peak := pulsetest.Peak(recording.Stop()); peak > 0 {
			t.Errorf("peak %.4f while muted", peak)
		}
		cancel()
		if err := <-ordinary; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled sound: %v", err)
		}
		wantHeardAt(t, rig, s, alarm, 60)
		wantVolume(t, s, muted)
		wantHeardAt(t, rig, s, beep(), 0)
	})
}

func TestSinkIsRestoredAfterAnUrgentSound(t *testing.T) {
	rig := startRig(t)
	s := open(t, Config{Backend: "pulse", Volume: &Volume{Percent: 10}, MicMuted: true})
	done := startHum(t.Context(), t, rig, s, true)
	wantVolume(t, s, Volume{Percent: 10})
	must.Succeed(t, s.SetVolume(Volume{Percent: 25}))
	if level := rig.Pactl(t, "get-sink-volume", "spk"); !strings.Contains(level, " 60%") {
		t.Errorf("during the sound: %s", level)
	}
	must.Succeed(t, s.Close())
	if err := <-done; !errors.Is(err, errClosed) {
		t.Errorf("a sound at Close: %v", err)
	}
	if level := rig.Pactl(t, "get-sink-volume", "spk"); !strings.Contains(level, " 25%") {
		t.Errorf("after Close: %s", level)
	}
}

func TestVolumeFollowsTheSink(t *testing.T) {
	rig := startRig(t)
	rig.Pactl(t, "set-sink-volume", "spk", "37%")
	s := open(t, Config{Speaker: "PEAK", MicMuted: true})
	wantVolume(t, s, Volume{Percent: 37})
	rig.Pactl(t, "set-sink-volume", "spk", "81%")
	rig.Pactl(t, "set-sink-mute", "spk", "1")
	wantVolume(t, s, Volume{Percent: 81, Muted: true})
}

func TestSpeakerUnpluggedMidSound(t *testing.T) {
	rig := startRig(t)
	s := open(t, Config{Volume: &Volume{Percent: 40}, MicMuted: true})
	done := startHum(t.Context(), t, rig, s, true)
	rig.UnplugSpeaker(t)
	rig.Pactl(t, "load-module", "module-null-sink", "sink_name=auto_null")
	if err := <-done; !errors.Is(err, ErrNoSpeaker) {
		t.Fatalf("Play: %v", err)
	}
	if err := s.SetVolume(Volume{Percent: 90}); !errors.Is(err, ErrNoSpeaker) || s.Status().Speaker.OK {
		t.Fatalf("SetVolume: %v; status %+v", err, s.Status())
	}
	rig.PlugSpeaker(t)
	wait.For(t, "the speaker is back", func() bool { return s.Status().Speaker.OK })
	wantHeardAt(t, rig, s, beep(), 40)
}

// To the ALSA backend, the rig's server going away is its card being pulled out.
func TestServerRestart(t *testing.T) {
	onBothBackends(t, func(t *testing.T, rig *pulsetest.Rig, backend string) {
		s := open(t, Config{Backend: backend, Volume: &Volume{Percent: 40}})
		done := startHum(t.Context(), t, rig, s, false)
		rig.StopServer(t)
		if err := <-done; !errors.Is(err, ErrNoSpeaker) {
			t.Fatalf("Play: %v", err)
		}
		wait.For(t, "both are lost", func() bool { return !s.Status().Speaker.OK && !s.Status().Mic.OK })
		rig.StartServer(t)
		wait.For(t, "both are back", func() bool { return s.Status().Speaker.OK && s.Status().Mic.OK })
		wantHeardAt(t, rig, s, beep(), 40)
	})
}

func TestOnlyDrowsySinksGetALeadIn(t *testing.T) {
	rig := startRig(t)
	rig.Pactl(t, "load-module", "module-null-sink", "sink_name=card.hdmi-stereo", "norewinds=1")
	rig.Pactl(t, "load-module", "module-null-sink", "sink_name=bluez_sink.box", "norewinds=1")
	// silenceBefore counts the frames that the device is given ahead of a sound.
	silenceBefore := func(s *System) int {
		v := beep().voice()
		out, _, err := s.speaker.begin(v)
		must.Succeed(t, err)
		must.Succeed(t, out.await(t.Context(), v))
		s.speaker.mu.Lock()
		defer s.speaker.mu.Unlock()
		s.speaker.end(v)
		s.speaker.stopOutput()
		return int(out.flow.frames.Load() - v.at)
	}
	for _, sink := range []string{"hdmi", "bluez"} {
		if got := silenceBefore(open(t, Config{Speaker: sink, MicMuted: true})); got < frames(leadIn) {
			t.Errorf("%s had %d frames of silence", sink, got)
		}
	}
	if got := silenceBefore(open(t, Config{Speaker: "spk", MicMuted: true})); got >= frames(leadIn) {
		t.Errorf("an ordinary sink had %d frames of silence", got)
	}
}

func BenchmarkPlayUntilHeard(b *testing.B) {
	for _, backend := range []string{"pulse", "alsa"} {
		b.Run(backend, func(b *testing.B) {
			rig := startRig(b)
			s := open(b, Config{Backend: backend})
			var total time.Duration
			for b.Loop() {
				recording := rig.Record(b)
				began := time.Now()
				done := playAsync(b.Context(), s, beep())
				wait.For(b, "it is heard", func() bool { return pulsetest.Peak(recording.Samples()) > 0 })
				total += time.Since(began)
				must.Succeed(b, <-done)
				recording.Stop()
			}
			b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms-until-heard")
		})
	}
}
