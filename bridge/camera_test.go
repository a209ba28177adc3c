package bridge

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/display"
	"comstar/internal/platform/camera"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

// view stands in for both the camera and the vision server.
type view struct {
	t *testing.T
	b *bridge

	mu                   sync.Mutex
	faces                []recognizer.Face
	cameraErr, serverErr error
	period               time.Duration // of a slow camera
	on                   bool
	frames, looks        int
	lastGood             time.Time
}

func (v *view) with(f func()) { v.mu.Lock(); defer v.mu.Unlock(); f() }

func (v *view) Frame(context.Context) (camera.Frame, error) {
	if !v.b.screen.Scene().CameraInUse {
		v.t.Error("a frame was taken with no badge")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.on, v.frames = true, v.frames+1; v.cameraErr != nil {
		return camera.Frame{}, v.cameraErr
	}
	v.lastGood = time.Now().Truncate(v.period)
	return camera.Frame{JPEG: []byte("picture"), Taken: v.lastGood}, nil
}

func (v *view) LastGood() (at time.Time) { v.with(func() { at = v.lastGood }); return at }
func (v *view) Rest()                    { v.with(func() { v.on = false }) }
func (v *view) Close()                   { v.Rest() }

func (v *view) recognize(context.Context, []byte) (faces []recognizer.Face, err error) {
	v.with(func() { v.looks, faces, err = v.looks+1, v.faces, v.serverErr })
	return faces, err
}

func (v *view) enter() { v.with(func() { v.faces = []recognizer.Face{{UserID: "resident"}} }) }

// after lets milliseconds pass, requires these parts of the status, and returns how many frames were taken.
func (v *view) after(ms time.Duration, wants ...string) (frames int) {
	v.t.Helper()
	v.with(func() { v.frames = 0 })
	time.Sleep(ms * time.Millisecond)
	synctest.Wait()
	for _, want := range wants {
		if status := string(v.b.Status()); !strings.Contains(status, want) {
			v.t.Fatalf("the status lacks %s: %s", want, status)
		}
	}
	badge := v.b.screen.Scene().CameraInUse
	v.with(func() {
		if frames = v.frames; v.on != badge {
			v.t.Errorf("the camera is on: %v; the badge is up: %v", v.on, badge)
		}
	})
	return frames
}

func testCamera(t *testing.T, attentive bool, test func(*testing.T, *view)) {
	synctest.Test(t, func(t *testing.T) {
		config := "vision:\n  camera: rpicam\n"
		if attentive {
			config += "  url: http://127.0.0.1:1\n"
		}
		v := &view{t: t, b: openVirtual(t, Options{Audio: "off", Display: "off"}, config)}
		v.b.camera.Source = v
		var owner sync.WaitGroup
		t.Cleanup(owner.Wait)
		if attentive {
			v.b.camera.Recognize = v.recognize
		}
		owner.Go(func() { v.b.camera.Run(t.Context()) })
		v.after(100)
		test(t, v)
	})
}

const (
	nobody, resident    = `"present":[]`, `"present":["resident"]`
	onClock, onAvatar   = `"mode":"clock"`, `"mode":"avatar"`
	healthy, isDegraded = `"vision":{"ok":true,"degraded":false`, `"degraded":true`
)

func TestAttentionFollowsAVisit(t *testing.T) {
	testCamera(t, true, func(t *testing.T, v *view) {
		if n := v.after(10_000, nobody, onClock, healthy); n != 10 {
			t.Errorf("%d looks at an empty room in 10 s", n)
		}
		v.enter()
		v.after(1300, nobody, onClock) // two frames
		v.after(300, resident, onAvatar)
		if n := v.after(10_000, resident); n != 30 {
			t.Errorf("%d looks at a person in 10 s", n)
		}
		v.with(func() { v.faces = nil })
		v.after(4500, resident, onAvatar)
		v.after(1000, nobody, onClock)
		if n := v.after(10_000); n != 10 {
			t.Errorf("%d looks in 10 s after the visit", n)
		}
		_ = v.b.room.Remember(func(s *room.Settings) { s.Mode = display.Clock })
		v.enter()
		v.after(2000, resident, onClock)
	})
}

func TestARepeatedFrameDoesNotAgreeWithItself(t *testing.T) {
	testCamera(t, true, func(_ *testing.T, v *view) {
		v.with(func() { v.period = 2 * time.Second })
		v.enter()
		v.after(5500, nobody)
		v.after(1000, resident)
	})
}

func TestAsleepItDoesNotLook(t *testing.T) {
	testCamera(t, true, func(t *testing.T, v *view) {
		v.enter()
		v.after(2000, resident)
		v.b.SetAsleep(true)
		v.after(0, nobody, onClock, `"camera_in_use":false`)
		if frame, _ := v.b.camera.Frame(t.Context(), terminal.None{}); frame.JPEG != nil || !strings.Contains(frame.Problem, "asleep") {
			t.Errorf("the hub got %+v", frame)
		}
		if n := v.after(60_000, healthy); n != 0 {
			t.Errorf("%d frames while asleep", n)
		}
		v.b.SetAsleep(false)
		v.after(500, nobody)
		v.after(200, resident, onAvatar)
	})
}

func TestThreeFailuresDegradeVision(t *testing.T) {
	testCamera(t, true, func(t *testing.T, v *view) {
		for _, fault := range []*error{&v.cameraErr, &v.serverErr} {
			v.enter()
			v.after(5000, resident, healthy)
			v.with(func() { *fault = errors.New("unplugged") })
			for failures := 0; failures < 3; failures += v.after(100) {
				v.after(0, resident, `"degraded":false`)
			}
			_, _ = v.b.camera.Frame(t.Context(), terminal.None{})
			v.after(0, isDegraded, "unplugged", nobody, onClock)
			v.with(func() { *fault = nil })
		}
		v.after(3000, healthy)
	})
}

func TestACameraAloneOnlyServesTheHub(t *testing.T) {
	testCamera(t, false, func(t *testing.T, v *view) {
		if n := v.after(10_000, `"camera_in_use":false`); n != 0 {
			t.Errorf("%d frames unasked", n)
		}
		if frame, _ := v.b.camera.Frame(t.Context(), terminal.None{}); string(frame.JPEG) != "picture" || *frame.AgeMs != 0 {
			t.Errorf("the hub got %+v", frame)
		}
		v.after(4900, healthy, `"camera_in_use":true`)
		v.after(100, `"camera_in_use":false`)
		v.with(func() { v.cameraErr = errors.New("unplugged") })
		for range 3 {
			if frame, _ := v.b.camera.Frame(t.Context(), terminal.None{}); frame.JPEG != nil || frame.Problem != "unplugged" ||
				*frame.AgeMs != 5000 {
				t.Errorf("from a dead camera the hub got %+v", frame)
			}
		}
		v.after(0, isDegraded)
	})
}

func TestVisionConfigMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"url: http://127.0.0.1:1":             "needs a camera",
		"camera: http://cam/?key=${KEY}":      "KEY is not set",
		"camera: webcam":                      ":2: a camera is",
		"camera: rtsp://u:hunter/2@127.0.0.1": "malformed",
	} {
		path := filepath.Join(t.TempDir(), "bridge.yaml")
		if err := os.WriteFile(path, []byte("vision:\n  "+text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := loadConfig(path, slog.Default()); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}
