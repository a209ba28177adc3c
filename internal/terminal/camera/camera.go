// Package camera takes pictures for the hub, keeps track of who is present, and switches the camera off between uses.
package camera

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/camera"
	"comstar/internal/platform/recognizer"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

const (
	cameraLingers = 5 * time.Second // stays on after its last use
	degradedAfter = 3               // failures in a row
)

const cameraFix = "check the camera's cable or network, and vision.camera in the terminal's configuration"

// Config is the vision section of the bridge's configuration.
type Config struct {
	At     yamlfile.At
	Camera string `yaml:"camera"`
	recognizer.Config
}

// Check reports the mistakes in the section.
func (c *Config) Check() {
	c.Config.Check(c.At)
	c.Camera = strings.TrimSpace(c.Camera)
	if c.Camera == "" && c.URL == "" && !c.At.Has("camera") {
		return
	}
	if c.Camera == "" {
		c.At.Errorf("camera", "vision needs a camera, such as /dev/video0")
		return
	}
	var err error
	c.Camera, err = camera.Expand(c.Camera)
	if err == nil {
		err = camera.Check(c.Camera)
	}
	if err != nil {
		c.At.Errorf("camera", "%v", err)
	}
}

// A Source is the device.
type Source interface {
	Frame(context.Context) (camera.Frame, error)
	LastGood() time.Time
	Rest()
	Close()
}

// A Camera with no Source is one that the configuration does not name.
type Camera struct {
	Room      *room.Room
	Source    Source
	Recognize func(ctx context.Context, jpeg []byte) ([]recognizer.Face, error) // nil with no vision server
	Log       *slog.Logger

	power sync.RWMutex // shared to take a frame, and held alone to switch off

	mu       sync.Mutex
	lastUse  time.Time
	worked   bool // at least once
	failures int  // in a row, up to degradedAfter
	problem  string
}

func (c *Camera) degraded() bool { return c.failures >= degradedAfter }

// Status is the vision member of /control/status.
type Status struct {
	OK          bool     `json:"ok"`
	Problem     string   `json:"problem,omitempty"`
	Degraded    bool     `json:"degraded"`
	CameraInUse bool     `json:"camera_in_use"`
	Present     []string `json:"present"`
}

// Status is nil with no camera.
func (c *Camera) Status() *Status {
	if c.Source == nil {
		return nil
	}
	state := c.Room.Snapshot()
	c.mu.Lock()
	defer c.mu.Unlock()
	return &Status{c.worked && c.failures == 0, c.problem, c.degraded(), state.CameraOn, append([]string{}, state.Present...)}
}

// Run keeps track of who is present, afresh after each sleep, and rests the camera when it is idle, until ctx ends.
func (c *Camera) Run(ctx context.Context) {
	if c.Source == nil {
		return
	}
	defer c.Source.Close()
	for ctx.Err() == nil {
		c.restWhile(ctx, true)
		awake, cancel := context.WithCancel(ctx)
		var tracking sync.WaitGroup
		if c.Recognize != nil {
			tracking.Go(func() { c.trackPresence(awake) })
		}
		c.restWhile(ctx, false)
		cancel()
		tracking.Wait()
	}
}

// restWhile switches the camera off whenever that is due, for as long as the terminal stays asleep, or awake.
func (c *Camera) restWhile(ctx context.Context, asleep bool) {
	for ctx.Err() == nil {
		state, changed := c.Room.Subscribe()
		if state.Asleep != asleep {
			return
		}
		var due <-chan time.Time
		if state.CameraOn {
			due = time.After(c.timeLeft())
		}
		select {
		case <-due:
			if asleep {
				c.Source.Rest() // ends the calls in flight
			}
			c.switchOff()
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// timeLeft is how much longer the camera may stay on.
func (c *Camera) timeLeft() time.Duration {
	if c.Room.Asleep() {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return cameraLingers - time.Since(c.lastUse)
}

func (c *Camera) markUsed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastUse = time.Now()
}

// takeFrame is the only way to the device.
func (c *Camera) takeFrame(ctx context.Context) (frame camera.Frame, err error) {
	c.power.RLock()
	defer c.power.RUnlock()
	c.markUsed()
	defer c.markUsed()
	err = c.Room.UseCamera(func() (err error) {
		frame, err = c.Source.Frame(ctx)
		return err
	})
	if errors.Is(err, room.ErrAsleep) {
		frame = camera.Frame{}
	}
	return frame, err
}

// switchOff takes the badge down once the camera is off, unless it has been used meanwhile.
func (c *Camera) switchOff() {
	if c.timeLeft() > 0 {
		return // without queueing for power, which would hold up new frames
	}
	c.power.Lock()
	defer c.power.Unlock()
	c.Source.Rest()
	c.Room.CameraOff()
}

// recordResult counts a success or a failure, and reports whether vision is now degraded.
func (c *Camera) recordResult(ctx context.Context, err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch was := c.degraded(); {
	case ctx.Err() != nil || errors.Is(err, room.ErrAsleep): // no fault of the camera's
	case err == nil:
		c.worked, c.failures, c.problem = true, 0, ""
		if was {
			c.Log.Info("vision has recovered")
		}
	default:
		c.failures, c.problem = min(c.failures+1, degradedAfter), err.Error()
		if !was && c.degraded() {
			c.Log.Warn("vision is degraded", "why", err)
		}
	}
	return c.degraded()
}

// snap takes a picture on request.
func (c *Camera) snap(ctx context.Context) (camera.Frame, error) {
	frame, err := c.takeFrame(ctx)
	if c.Recognize == nil { // or else a good frame would hide a dead server
		c.recordResult(ctx, err)
	}
	return frame, err
}

// Frame serves terminal.FrameRoute.
func (c *Camera) Frame(ctx context.Context, _ terminal.None) (terminal.Frame, error) {
	if c.Source == nil {
		return terminal.Frame{Problem: "the terminal has no camera; name one as vision.camera in its configuration"}, nil
	}
	frame, err := c.snap(ctx)
	answer := terminal.Frame{JPEG: frame.JPEG}
	if err != nil {
		answer.Problem, frame.Taken = err.Error(), c.Source.LastGood()
	}
	if !frame.Taken.IsZero() {
		answer.AgeMs = new(time.Since(frame.Taken).Milliseconds())
	}
	return answer, nil
}

// Finding reports what is known without taking a picture.
func (c *Camera) Finding() health.Finding {
	asleep := c.Room.Asleep()
	c.mu.Lock()
	defer c.mu.Unlock()
	fix := cameraFix
	if c.Recognize != nil {
		fix = "run `comstar doctor`, which tries the camera and the vision server separately"
	}
	switch problem := fmt.Sprintf("%.200s", c.problem); {
	case asleep:
		return health.Unused("camera", "asleep")
	case c.degraded(), c.failures > 0 && c.Recognize == nil: // with no server, nothing tries again
		return health.Fail("camera", problem, fix)
	case c.failures > 0:
		return health.Warn("camera", problem, fix)
	case !c.worked:
		return health.Unused("camera", "not used yet")
	}
	return health.Good("camera", "its last picture was good")
}

// Try takes a picture, for the doctor.
func (c *Camera) Try(ctx context.Context) health.Finding {
	frame, err := c.snap(ctx)
	if errors.Is(err, room.ErrAsleep) {
		return health.Unused("camera", "asleep")
	} else if err != nil {
		return health.Fail("camera", err.Error(), cameraFix)
	}
	return health.Good("camera", "took a live picture of %d bytes", len(frame.JPEG))
}
