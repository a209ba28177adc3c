package bridge

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"comstar/display"
	"comstar/internal/platform/camera"
	"comstar/internal/platform/recognizer"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/terminal"
)

const (
	cameraLingers = 5 * time.Second // stays on after its last use
	degradedAfter = 3               // failures in a row
)

var errAsleep = errors.New("the terminal is asleep, and takes no pictures; wake it first")

// visionConfig is the vision section of the bridge's configuration.
type visionConfig struct {
	At     yamlfile.At
	Camera string `yaml:"camera"`
	recognizer.Config
}

func (c *visionConfig) check() {
	c.Check(c.At)
	if c.Camera = strings.TrimSpace(c.Camera); c.Camera == "" && c.URL == "" && !c.At.Has("camera") {
		return
	}
	var err error
	if c.Camera == "" {
		c.At.Errorf("camera", "vision needs a camera, such as /dev/video0")
	} else if c.Camera, err = camera.Expand(c.Camera); err != nil {
		c.At.Errorf("camera", "%v", err)
	} else if err := camera.Check(c.Camera); err != nil {
		c.At.Errorf("camera", "%v", err)
	}
}

// frameSource is a *camera.Camera.
type frameSource interface {
	Frame(context.Context) (camera.Frame, error)
	LastGood() time.Time
	Rest()
	Close()
}

// sight is the camera's part of the state.
type sight struct {
	opened sync.Once
	camera frameSource
	power  sync.RWMutex // shared to take a frame, and held alone to switch off

	// The rest is guarded by the bridge's mu.
	on       bool // the badge is up, so the camera may be on
	shown    bool // and the screen has drawn it
	lastUse  time.Time
	worked   bool // at least once
	failures int  // in a row, up to degradedAfter
	problem  string
	present  []string // changed only by notice
}

func (s *sight) degraded() bool { return s.failures >= degradedAfter }

// show adds the camera's state to a scene. Mode is empty unless a caller has set it.
func (s *sight) show(scene *display.Scene) {
	scene.CameraInUse = s.on
	if scene.Mode == "" && len(s.present) > 0 && !scene.Asleep {
		scene.Mode = display.Avatar
	}
}

type visionStatus struct {
	partStatus
	Degraded    bool     `json:"degraded"`
	CameraInUse bool     `json:"camera_in_use"`
	Present     []string `json:"present"`
}

// visionStatus is nil with no camera. The caller holds mu.
func (b *bridge) visionStatus() *visionStatus {
	if b.config.Vision.Camera == "" {
		return nil
	}
	s := &b.sight
	return &visionStatus{partStatus{s.worked && s.failures == 0, s.problem}, s.degraded(), s.on, append([]string{}, s.present...)}
}

// camera must not be called unless one is configured.
func (b *bridge) camera() frameSource {
	b.sight.opened.Do(func() {
		b.sight.camera, _ = camera.Open(b.config.Vision.Camera, b.log) // checked with the configuration
	})
	return b.sight.camera
}

// watchRoom owns the camera until ctx ends.
func (b *bridge) watchRoom(ctx context.Context) {
	if b.config.Vision.Camera == "" {
		return
	}
	if b.config.Vision.URL == "" {
		b.ownCamera(ctx, func(context.Context) {})
		return
	}
	server := recognizer.New(b.config.Vision.Config)
	defer server.Close()
	b.ownCamera(ctx, func(ctx context.Context) { b.attend(ctx, server.Faces) })
}

// ownCamera runs whileAwake afresh after each sleep.
func (b *bridge) ownCamera(ctx context.Context, whileAwake func(context.Context)) {
	defer b.camera().Close()
	for b.restCameraWhile(ctx, true); ctx.Err() == nil; b.restCameraWhile(ctx, true) {
		awake, cancel := context.WithCancel(ctx)
		var attention sync.WaitGroup
		attention.Go(func() { whileAwake(awake) })
		b.restCameraWhile(ctx, false)
		cancel()
		attention.Wait()
	}
}

// restCameraWhile switches the camera off whenever that is due, for as long as the terminal stays asleep, or awake.
func (b *bridge) restCameraWhile(ctx context.Context, asleep bool) {
	for ctx.Err() == nil {
		changed := b.changed.Next()
		if b.Asleep() != asleep {
			return
		}
		var due <-chan time.Time
		if left, on := b.cameraTimeLeft(); on {
			due = time.After(left)
		}
		select {
		case <-due:
			if asleep {
				b.camera().Rest() // ends the calls in flight
			}
			b.switchOffCamera()
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (b *bridge) cameraTimeLeft() (left time.Duration, on bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.asleep {
		left = cameraLingers - time.Since(b.sight.lastUse)
	}
	return left, b.sight.on
}

// switchOffCamera takes the badge down once the camera is off, unless it has been used meanwhile.
func (b *bridge) switchOffCamera() {
	if left, _ := b.cameraTimeLeft(); left > 0 {
		return // without queueing for power, which would hold up new frames
	}
	b.sight.power.Lock()
	defer b.sight.power.Unlock()
	b.camera().Rest()
	b.update(func() { b.sight.on, b.sight.shown = false, false })
}

// takeFrame is the only way to the camera: the badge goes up first, and sleep forbids it.
func (b *bridge) takeFrame(ctx context.Context) (camera.Frame, error) {
	s := &b.sight
	s.power.RLock()
	defer s.power.RUnlock()
	var asleep, shown bool
	b.locked(func() {
		asleep, shown = b.asleep, s.shown
		s.lastUse = time.Now()
	})
	if asleep {
		return camera.Frame{}, errAsleep
	}
	if !shown {
		b.update(func() { s.on = true })
	}
	frame, err := b.camera().Frame(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.shown, s.lastUse = true, time.Now(); b.asleep {
		return camera.Frame{}, errAsleep
	}
	return frame, err
}

// score counts a success or a failure, and reports whether vision is now degraded.
func (b *bridge) score(ctx context.Context, err error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &b.sight
	switch was := s.degraded(); {
	case ctx.Err() != nil || errors.Is(err, errAsleep): // no fault of the camera's
	case err == nil:
		if s.worked, s.failures, s.problem = true, 0, ""; was {
			b.log.Info("vision has recovered")
		}
	default:
		if s.failures, s.problem = min(s.failures+1, degradedAfter), err.Error(); !was && s.degraded() {
			b.log.Warn("vision is degraded", "why", err)
		}
	}
	return s.degraded()
}

// frame serves terminal.FrameRoute.
func (b *bridge) frame(ctx context.Context, _ none) (terminal.Frame, error) {
	if b.config.Vision.Camera == "" {
		return terminal.Frame{Problem: "the terminal has no camera; name one as vision.camera in its configuration"}, nil
	}
	frame, err := b.takeFrame(ctx)
	if b.config.Vision.URL == "" { // or else a good frame would hide a dead server
		b.score(ctx, err)
	}
	answer := terminal.Frame{JPEG: frame.JPEG}
	if err != nil {
		answer.Problem, frame.Taken = err.Error(), b.camera().LastGood()
	}
	if !frame.Taken.IsZero() {
		answer.AgeMs = new(time.Since(frame.Taken).Milliseconds())
	}
	return answer, nil
}
