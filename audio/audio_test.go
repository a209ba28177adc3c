package audio

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/dev/must"
)

func TestMain(m *testing.M) {
	// A test reaches no sound system but the one it starts.
	os.Setenv("PULSE_SERVER", "unix:/dev/null/none")
	os.Setenv("ALSA_CONFIG_PATH", os.DevNull)
	goleak.VerifyTestMain(m)
}

func open(t testing.TB, config Config) *System {
	t.Helper()
	s, err := Open(config)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, s.Close()) })
	return s
}

func wantVolume(t *testing.T, s *System, want Volume) {
	t.Helper()
	if got, err := s.Volume(); got != want || err != nil {
		t.Fatalf("Volume() = %v, %v; want %v", got, err, want)
	}
}

// hum is 440 Hz at half of full scale.
func hum(length time.Duration, rate int) Sound {
	samples := make([]int16, int(length.Seconds()*float64(rate)))
	for i := range samples {
		samples[i] = int16(1 << 14 * math.Sin(2*math.Pi*440*float64(i)/float64(rate)))
	}
	return Sound{Samples: samples, Rate: rate}
}

func playAsync(ctx context.Context, s *System, sound Sound) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := s.Play(ctx, sound)
		done <- err
	}()
	return done
}

func TestInvalidInputIsRefused(t *testing.T) {
	for _, config := range []Config{{Backend: "jack"}, {Backend: "virtual", Volume: &Volume{Percent: 101}}} {
		if _, err := Open(config); err == nil {
			t.Errorf("Open(%+v) succeeded", config)
		}
	}
	s := open(t, Config{Backend: "virtual"})
	if s.SetVolume(Volume{Percent: -1}) == nil {
		t.Error("a negative volume was accepted")
	}
	wantVolume(t, s, Volume{Percent: 50})
	for _, sound := range []Sound{{Rate: 8000}, {Samples: []int16{1}}, {Samples: make([]int16, 301*8000), Rate: 8000}} {
		if _, err := s.Play(t.Context(), sound); err == nil {
			t.Errorf("%d samples at %d Hz were accepted", len(sound.Samples), sound.Rate)
		}
	}
	if _, ok := Tone("fanfare"); ok {
		t.Error("an unknown tone exists")
	}
}

func TestNothingIsSimulatedUnasked(t *testing.T) {
	for _, backend := range []string{"auto", "pulse", "alsa", "off"} {
		s := open(t, Config{Backend: backend})
		for _, device := range []DeviceStatus{s.Status().Speaker, s.Status().Mic} {
			if device.OK || device.Problem == "" || device.Backend != backend {
				t.Errorf("%s: status %+v", backend, device)
			}
			if errNoSound != nil && backend != "off" && !strings.Contains(device.Problem, "make build") {
				t.Errorf("%s: %q does not say how to get sound", backend, device.Problem)
			}
		}
		_, playErr := s.Play(t.Context(), hum(time.Second, 8000))
		_, volumeErr := s.Volume()
		for _, err := range []error{playErr, volumeErr, s.SetVolume(Volume{})} {
			if !errors.Is(err, ErrNoSpeaker) {
				t.Errorf("%s: got %v, want ErrNoSpeaker", backend, err)
			}
		}
	}
}

func TestVirtualPlaysInRealTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{Backend: "virtual"})
		began := time.Now()
		heard, err := s.Play(t.Context(), hum(3*time.Second, 16000))
		if took := time.Since(began); !heard || err != nil || took.Truncate(time.Second/5) != 3*time.Second {
			t.Errorf("heard %v, error %v, after %v", heard, err, took)
		}
		want := DeviceStatus{OK: true, Name: "virtual (simulated)", Backend: "virtual"}
		if got := s.Status(); got != (Status{want, want}) {
			t.Errorf("status %+v", got)
		}
	})
}

func TestBusyCancelAndClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{Backend: "virtual"})
		long := hum(time.Minute, 8000)
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := playAsync(ctx, s, long)
		var others []<-chan error
		for range maxSounds - 1 {
			others = append(others, playAsync(t.Context(), s, long))
		}
		synctest.Wait()
		if _, err := s.Play(t.Context(), long); !errors.Is(err, ErrBusy) {
			t.Errorf("a ninth sound: %v", err)
		}
		cancel()
		if err := <-cancelled; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled sound: %v", err)
		}
		must.Succeed(t, <-playAsync(t.Context(), s, hum(time.Second/10, 8000)))
		must.Succeed(t, s.Close())
		for _, done := range append(others, playAsync(t.Context(), s, long)) {
			if err := <-done; !errors.Is(err, errClosed) {
				t.Errorf("a sound at Close: %v", err)
			}
		}
	})
}

func TestMicHealthComesFromFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{Backend: "virtual"})
		time.Sleep(1100 * time.Millisecond)
		s.mic.mu.Lock()
		stream := s.mic.flow.Load()
		stream.stop() // still listed, but silent
		stream.stop = func() {}
		s.mic.mu.Unlock()
		time.Sleep(stallLimit + time.Millisecond)
		if status := s.Status().Mic; status.OK {
			t.Errorf("with no frames: %+v", status)
		}
		time.Sleep(time.Second)
		if status := s.Status().Mic; !status.OK {
			t.Errorf("not reopened: %+v", status)
		}
	})
}

func TestSoundIsKeptOnlyWhileATapIsOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{Backend: "virtual"})
		oldest := func() int64 {
			tap := s.Tap(0)
			defer tap.Close()
			defer tap.Close()
			frame, err := tap.Read(t.Context())
			must.Succeed(t, err)
			return frame.Index
		}
		held := s.Tap(0)
		time.Sleep(15 * time.Second)
		if index := oldest(); index != 0 {
			t.Errorf("after 15 s the oldest frame is %d", index)
		}
		time.Sleep(5*time.Second + time.Millisecond)
		if kept := s.NextFrame() - oldest(); kept != keptFrames {
			t.Errorf("after 20 s, %d frames are kept", kept)
		}
		held.Close()
		next := s.NextFrame()
		time.Sleep(time.Second)
		if s.mic.tape.ring != nil || oldest() != next {
			t.Error("sound is kept with no tap open")
		}
	})
}

func TestChoosingAmongALSANames(t *testing.T) {
	var pcms []Device
	for _, id := range strings.Fields(`null lavrate default sysdefault mine sysdefault:CARD=Loopback
		hw:CARD=vc4hdmi0,DEV=0 plughw:CARD=vc4hdmi0,DEV=0 sysdefault:CARD=vc4hdmi0 hdmi:CARD=vc4hdmi0,DEV=0
		plughw:CARD=Jabra,DEV=0 plughw:CARD=Jabra,DEV=1 sysdefault:CARD=Jabra dmix:CARD=Jabra,DEV=0`) {
		pcms = append(pcms, Device{Kind: kindSpeaker, ID: id, Name: id})
	}
	for want, expected := range map[string][]string{
		"":      {"sysdefault:CARD=Jabra", "plughw:CARD=Jabra,DEV=1", "sysdefault:CARD=vc4hdmi0+lead"},
		"HDMI":  {"sysdefault:CARD=vc4hdmi0+lead"},
		"mine":  {"mine"},
		"null":  nil,
		"jabra": nil, // ambiguous

		"default":               {"default"},
		"sysdefault:card=jabra": {"sysdefault:CARD=Jabra"},
	} {
		choices, err := choose(alsaEndpoints(pcms, map[string]card{"Jabra": {usb: true}}, false), kindSpeaker, want)
		var got []string
		for _, choice := range choices {
			if choice.drowsy {
				choice.ID += "+lead"
			}
			got = append(got, choice.ID)
		}
		if !slices.Equal(got, expected) || (err != nil) != (expected == nil) {
			t.Errorf("%q chose %v, %v; want %v", want, got, err, expected)
		}
	}
}
