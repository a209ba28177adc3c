package display

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

func TestInvalidConfigIsRefused(t *testing.T) {
	for _, c := range []Config{{Device: "hdmi"}, {Device: "off", Rotate: 45}, {Device: "off", Rotate: -90},
		{Device: "virtual", Width: 10}} {
		if _, err := Open(c); err == nil {
			t.Errorf("opened %+v", c)
		}
	}
}

func TestOffAndClosedHaveNoScreen(t *testing.T) {
	off, err := Open(Config{Device: "off"})
	must.Succeed(t, err)
	closed := openVirtual(t, Config{})
	must.Succeed(t, closed.Close())
	for _, s := range []*Screen{off, closed} {
		for range 3 {
			s.React("ack")
			s.FlashVolume(50, false)
		}
		if err := s.Show(ordinary(Clock)); !errors.Is(err, ErrNoScreen) || s.Status().OK {
			t.Errorf("Show: %v, status %+v", err, s.Status())
		}
		must.Succeed(t, s.Close())
	}
}

func TestPNGIsUprightAndDimmed(t *testing.T) {
	s, scene := openVirtual(t, Config{Width: 320, Height: 240, Rotate: 90}), ordinary(Clock)
	if st := s.Status(); st != (Status{OK: true, Name: "virtual (simulated)", Width: 240, Height: 320}) {
		t.Errorf("status %+v", st)
	}
	if s.Show(Scene{Mode: "disco"}) == nil {
		t.Error("showed an unknown mode")
	}
	for _, step := range []struct {
		mode       Mode
		brightness float64
		want       uint8
	}{{Clock, 1, 246}, {Clock, 0.2, 118}, {Clock, 0, 42}, {Blank, 1, 0}} {
		scene.Mode, scene.Brightness = step.mode, step.brightness
		show(t, s, scene)
		img, red := screenshot(t, s), uint8(0)
		for p := range slices.Chunk(img.Pix, 4) {
			red = max(red, p[0])
		}
		if red != step.want || img.Rect.Dx() != 240 {
			t.Errorf("%+v: brightest red %d in %v", step, red, img.Rect)
		}
	}
}

func TestStalledPNGReaderHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openVirtual(t, Config{Width: 320, Height: 240})
		show(t, s, ordinary(Avatar))
		r, w := io.Pipe()
		stalled := make(chan error)
		go func() { stalled <- s.WritePNG(w) }()
		before := screenshot(t, s)
		pass(500 * time.Millisecond)
		if bytes.Equal(before.Pix, screenshot(t, s).Pix) {
			t.Error("the avatar stood still")
		}
		must.Succeed(t, r.Close())
		if err := <-stalled; !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("stalled writer got %v", err)
		}
	})
}

func TestVolumeAndToneComeAndGoAndTheClockTicks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openVirtual(t, Config{Width: 320, Height: 240})
		show(t, s, ordinary(Clock))
		plain := screenshot(t, s).Pix
		for name, act := range map[string]func(){"volume": func() { s.FlashVolume(140, true) }, "tone": func() { s.React("error") }} {
			act()
			pass(time.Second)
			during := screenshot(t, s).Pix
			pass(2 * time.Second)
			if bytes.Equal(plain, during) || !bytes.Equal(plain, screenshot(t, s).Pix) {
				t.Errorf("the %s did not come and go", name)
			}
		}
		pass(54 * time.Second)
		if bytes.Equal(plain, screenshot(t, s).Pix) {
			t.Error("the minute did not change")
		}
	})
}
