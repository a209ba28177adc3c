package display

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

// monitor stands in for a 320×240 framebuffer that can be unplugged.
type monitor struct {
	memory                     []byte
	backlights                 string
	unplugged, blanked, opened atomic.Bool
}

func newMonitor(t *testing.T) *monitor {
	return &monitor{memory: make([]byte, 320*240*2), backlights: t.TempDir()}
}

func (m *monitor) blank(dark bool) error { m.blanked.Store(dark); return nil }
func (m *monitor) close() error          { m.opened.Store(false); return nil }

func (m *monitor) check() error {
	if m.unplugged.Load() {
		return errors.New("unplugged")
	}
	return nil
}

func (m *monitor) find() (*panel, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	m.opened.Store(true)
	s, err := newSurface("monitor", m.memory, rgb565(320, 240), 0)
	return &panel{drawer: s, kernel: m, backlight: findBacklight(m.backlights)}, err
}

// brightestRed is out of 31.
func (m *monitor) brightestRed(s *Screen) (red byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for p := range slices.Chunk(m.memory, 2) {
		red = max(red, p[1]>>3)
	}
	return red
}

// addBacklight returns a function that reads its brightness and bl_power.
func (m *monitor) addBacklight(t *testing.T, top string) func() string {
	dir := filepath.Join(m.backlights, "panel")
	must.Succeed(t, os.Mkdir(dir, 0o755))
	for name, value := range map[string]string{"max_brightness": top, "brightness": "1", "bl_power": "0"} {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(value+"\n"), 0o644))
	}
	return func() string {
		level, _ := os.ReadFile(filepath.Join(dir, "brightness"))
		power, _ := os.ReadFile(filepath.Join(dir, "bl_power"))
		return string(level) + " " + string(power)
	}
}

func TestBacklightDimsBlanksAndIsRestored(t *testing.T) {
	m := newMonitor(t)
	backlight := m.addBacklight(t, "20")
	s := new(Screen).start(m.find, nil)
	defer s.Close()
	for _, step := range []struct {
		scene Scene
		want  string
		dark  bool
	}{
		{Scene{Mode: Clock, Brightness: 0.5}, "10 0", false},
		{Scene{Mode: Clock, Brightness: 0}, "1 0", false},
		{Scene{Mode: Blank, Brightness: 1, MicMuted: true}, "0 4", true},
		{Scene{Mode: Blank, Brightness: 0.1, Alert: "Fire"}, "20 0", false},
		{Scene{Mode: Blank}, "0 4", true},
	} {
		show(t, s, step.scene)
		red := m.brightestRed(s)
		if backlight() != step.want || m.blanked.Load() != step.dark || (step.dark && red != 0) || (!step.dark && red < 29) {
			t.Errorf("%+v: backlight %s, blanked %v, red %d", step.scene, backlight(), m.blanked.Load(), red)
		}
	}
	show(t, s, Scene{Mode: Blank, Brightness: 1, CameraInUse: true})
	if red := m.brightestRed(s); backlight() != "4 0" || m.blanked.Load() || red < 16 { // the badge's words are pale green
		t.Errorf("a blank screen hides the camera's badge: backlight %s, red %d", backlight(), red)
	}
	must.Succeed(t, s.Close())
	if backlight() != "1 0" || m.blanked.Load() || m.opened.Load() {
		t.Errorf("after Close: backlight %s, blanked %v, open %v", backlight(), m.blanked.Load(), m.opened.Load())
	}
}

func TestClockDoesNotLightABedroomWhateverTheBacklight(t *testing.T) {
	for name, prepare := range map[string]func(*monitor){
		"none":     func(*monitor) {},
		"a switch": func(m *monitor) { m.addBacklight(t, "1") },
		"unwritable": func(m *monitor) {
			m.addBacklight(t, "255")
			must.Succeed(t, os.Remove(filepath.Join(m.backlights, "panel", "brightness")))
		},
	} {
		m := newMonitor(t)
		prepare(m)
		s := new(Screen).start(m.find, nil)
		show(t, s, Scene{Mode: Clock, Brightness: 1})
		show(t, s, Scene{Mode: Clock, Brightness: 0.05})
		if red := m.brightestRed(s); red < 4 || red > 9 {
			t.Errorf("backlight %s: brightest red is %d of 31", name, red)
		}
		must.Succeed(t, s.Close())
		if m.brightestRed(s) != 0 {
			t.Errorf("backlight %s: Close left a picture", name)
		}
	}
}

func TestScreenPluggedInLaterShowsTheKeptScene(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMonitor(t)
		m.unplugged.Store(true)
		s := new(Screen).start(m.find, nil)
		defer s.Close()
		for range 2 {
			err := s.Show(ordinary(Clock))
			if !errors.Is(err, ErrNoScreen) || !errors.Is(s.WritePNG(new(bytes.Buffer)), ErrNoScreen) {
				t.Fatalf("Show without a screen: %v", err)
			}
			if st := s.Status(); st.OK || !strings.Contains(st.Problem, "unplugged") || m.opened.Load() {
				t.Fatalf("status %+v, open %v", st, m.opened.Load())
			}
			m.unplugged.Store(false)
			pass(checkEvery + time.Second)
			if st := s.Status(); st != (Status{OK: true, Name: "monitor", Width: 320, Height: 240}) || m.brightestRed(s) < 29 {
				t.Fatalf("status %+v, red %d", st, m.brightestRed(s))
			}
			m.unplugged.Store(true)
			pass(checkEvery + time.Second)
		}
	})
}

func TestBlankKeepsTheSignalWhileSoundNeedsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMonitor(t)
		s := new(Screen).start(m.find, nil)
		defer s.Close()
		var needed atomic.Bool
		s.KeepSignal(needed.Load)
		show(t, s, ordinary(Clock))
		needed.Store(true)
		show(t, s, Scene{Mode: Blank, Brightness: 1})
		expect := func(when string, down bool) {
			t.Helper()
			if m.blanked.Load() != down || m.brightestRed(s) != 0 {
				t.Errorf("%s: powered down is %v, and red %d", when, m.blanked.Load(), m.brightestRed(s))
			}
		}
		expect("with sound on HDMI", false)
		for _, need := range []bool{false, true} {
			needed.Store(need)
			pass(checkEvery + time.Second)
			expect("after the speaker changed", !need)
		}
		for _, unplugged := range []bool{true, false} {
			m.unplugged.Store(unplugged)
			pass(checkEvery + time.Second)
		}
		expect("on a screen that came back", false)
	})
}
