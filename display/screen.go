// Package display draws a terminal's screen: an avatar, a clock, a card or nothing,
// with badges for whatever someone in the room should know.
//
// Start with [Open], and call [Screen.Show] whenever the state changes. The
// Screen animates, keeps time and looks for a missing device by itself.
package display

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/hint"
)

// ErrNoScreen means that there is nothing to draw on. The error that wraps it
// gives the cause and what to do.
var ErrNoScreen = errors.New("no screen")

// Config chooses the device.
type Config struct {
	// Device is "auto" (the default: the first usable /dev/fbN), "/dev/fbN",
	// "virtual" (memory) or "off".
	Device string
	// Rotate turns the picture clockwise by 0, 90, 180 or 270 degrees.
	Rotate int
	// Width and Height size a virtual device, before rotation: 240 to 4096,
	// 800×480 by default.
	Width, Height int
	// Log hears of devices coming and going. Nil discards.
	Log *slog.Logger
}

// Status says whether there is a screen. Its size is that of the upright picture.
type Status struct {
	OK      bool   `json:"ok"`
	Name    string `json:"name,omitempty"`
	Width   int    `json:"width,omitempty"`
	Height  int    `json:"height,omitempty"`
	Problem string `json:"problem,omitempty"`

	Cause, Hint string `json:"-"` // the two parts of Problem; Hint may be empty
	Off         bool   `json:"-"` // by choice
}

// Screen keeps a device showing the latest Scene. It is safe for concurrent use.
type Screen struct {
	log  *slog.Logger
	find func() (*panel, error) // nil when the display is off

	// The newest request of each kind waits here for the next frame.
	tone   atomic.Int32
	volume atomic.Pointer[volume]
	speech atomic.Pointer[speech]
	status atomic.Pointer[Status]

	wake      chan struct{}
	stop      chan struct{}
	running   sync.WaitGroup
	closeOnce sync.Once

	png pngCache

	mu        sync.Mutex
	rotate    int
	scene     Scene // its Mode is empty until the first Show
	panel     *panel
	picture   *picture
	problem   error // set exactly when panel is nil
	nextCheck time.Time
	lastDrag  time.Time
	version   atomic.Uint64 // counts changes to what is visible
}

const minSide, maxSide = 240, 4096

// Open fails only for an invalid Config. A missing device is reported by
// Status and looked for again; it is never replaced by a virtual one. The
// screen is black until the first Show.
func Open(c Config) (*Screen, error) {
	if err := checkRotation(c.Rotate); err != nil {
		return nil, fmt.Errorf("open display: %w", err)
	}
	s := &Screen{rotate: c.Rotate}
	var find func() (*panel, error)
	switch device := cmp.Or(c.Device, "auto"); {
	case device == "off":
	case device == "virtual":
		w, h := cmp.Or(c.Width, 800), cmp.Or(c.Height, 480)
		if min(w, h) < minSide || max(w, h) > maxSide {
			return nil, hint.Add(fmt.Errorf("open virtual display: cannot be %d×%d", w, h),
				"keep each side between %d and %d", minSide, maxSide)
		}
		find = func() (*panel, error) { return virtualPanel(w, h, s.rotate) }
	case device == "auto" || regexp.MustCompile(`^/dev/fb\d+$`).MatchString(device):
		find = func() (*panel, error) { return findFramebuffer("/", device, s.rotate) }
	default:
		return nil, hint.Add(fmt.Errorf("open display %q: not a device", device), "use auto, /dev/fbN, virtual or off")
	}
	return s.start(find, c.Log), nil
}

func checkRotation(degrees int) error {
	if degrees < 0 || degrees > 270 || degrees%90 != 0 {
		return hint.Add(fmt.Errorf("cannot rotate by %d", degrees), "use 0, 90, 180 or 270")
	}
	return nil
}

// Rotate replaces Config.Rotate, for the picture and for touches, and returns once the scene is drawn anew.
// Without a device it returns ErrNoScreen, and keeps the rotation for when one appears.
func (s *Screen) Rotate(degrees int) error {
	if err := checkRotation(degrees); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rotate = degrees
	if s.panel != nil {
		_ = s.detach() // it is set up again at once
		s.checkDevice(time.Now())
		s.frame(time.Now())
		s.nudge()
	}
	return s.problem
}

func (s *Screen) start(find func() (*panel, error), log *slog.Logger) *Screen {
	s.log, s.find = cmp.Or(log, slog.New(slog.DiscardHandler)), find
	s.wake, s.stop = make(chan struct{}, 1), make(chan struct{})
	if find == nil {
		s.setProblem(hint.New("the display is set to off", "set it to auto to use one"))
		return s
	}
	s.checkDevice(time.Now())
	s.running.Go(s.run)
	return s
}

// Close clears the screen and hands back the console and the backlight as they
// were found. A second Close does nothing.
func (s *Screen) Close() (err error) {
	s.closeOnce.Do(func() {
		close(s.stop)
		s.running.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		err = s.detach()
		s.setProblem(errors.New("the display is closed"))
	})
	return err
}

// Show returns once a frame of the scene is on the device. Without a device it
// returns ErrNoScreen, and keeps the scene for when one appears.
func (s *Screen) Show(scene Scene) error {
	if scene.Mode != Avatar && scene.Mode != Clock && scene.Mode != Blank && scene.Mode != CodeMode && scene.Mode != TimerMode &&
		(scene.Mode != CardMode || scene.Card == nil) {
		return hint.Add(fmt.Errorf("show mode %q: not a mode", scene.Mode), "use avatar, clock or blank")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if scene != s.scene {
		s.scene = scene
		s.frame(time.Now())
		s.nudge()
	}
	return s.problem
}

// React answers a tone: "ack", "error" or "attention". The avatar acts it out,
// and the clock shows a strip of its colour. Other names are ignored. React
// does not block.
func (s *Screen) React(name string) {
	if t := toneNamed(name); t != noTone {
		s.tone.Store(int32(t))
		s.nudge()
	}
}

// FlashVolume shows the speaker's volume for two seconds, unless the screen is
// blank or shows an alert. It does not block.
func (s *Screen) FlashVolume(percent int, muted bool) {
	s.volume.Store(&volume{min(max(percent, 0), 100), muted, time.Now().Add(volumeTime)})
	s.nudge()
}

// Status does not wait for drawing or for the device.
func (s *Screen) Status() Status { return *s.status.Load() }

// Frame changes whenever the picture does. Like Status, it does not wait.
func (s *Screen) Frame() uint64 { return s.version.Load() }

func (s *Screen) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
