// Package screen shows the room's state on the display, and serves the tools that change what it shows.
package screen

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

// sleepLight is the share of its brightness that a sleeping screen keeps.
const sleepLight = 0.2

// ringLight is the least brightness while a timer rings.
const ringLight = 0.3

// A Screen's methods fail when there is no display.
type Screen struct {
	Room       *room.Room
	Display    *display.Screen
	Hour12     bool
	Captions   bool
	WakeWord   func() string // empty unless it works now; may be nil
	NoticeFile string        // its first 400 characters, if any, are shown

	drawing  sync.Mutex
	decoding sync.Mutex   // so that only one card's image is ever at full size
	notice   atomic.Value // the string from NoticeFile
	expiry   *time.Timer  // of the card; used only inside Room.Update
	slide    slideState
	pictured pictured
}

// Run draws each change of the room until ctx ends. It also catches what changes with time alone, such as quiet hours.
func (s *Screen) Run(ctx context.Context) {
	tick := time.Tick(machine.Idle(5 * time.Second))
	s.readNotice()
	for ctx.Err() == nil {
		_, changed := s.Room.Subscribe()
		_ = s.Draw()
		select {
		case <-changed:
		case <-tick:
			s.readNotice()
		case <-ctx.Done():
		}
	}
}

func (s *Screen) readNotice() {
	if s.NoticeFile != "" {
		text, _ := yamlfile.Read(s.NoticeFile)
		s.notice.Store(fmt.Sprintf("%.400s", strings.Join(strings.Fields(string(text)), " ")))
	}
}

// Draw returns once the present state is on the screen.
func (s *Screen) Draw() error {
	s.drawing.Lock()
	defer s.drawing.Unlock()
	return s.Display.Show(s.Scene())
}

// Scene is the room's state as the screen shows it.
func (s *Screen) Scene() display.Scene {
	state := s.Room.Snapshot()
	notice, _ := s.notice.Load().(string)
	var alerts []string
	for _, alert := range state.Alerts {
		alerts = append(alerts, alert.Message)
	}
	scene := display.Scene{
		Mode: cmp.Or(state.Mode, display.Clock), Card: state.Card, Asleep: state.Asleep, Hour12: s.Hour12,
		MicMuted: state.MicMuted, SpeakerMuted: state.SpeakerMuted(), CameraInUse: state.CameraOn, Listening: state.Listens(),
		Link: display.Unpaired, Room: state.Link.Room, Notice: cmp.Or(notice, state.Link.Notice), Alert: strings.Join(alerts, " · "),
		Brightness: cmp.Or(state.Brightness, state.UsualBrightness), Playing: state.Playing, Timers: display.TimersOf(state.Timers...),
	}
	scene.TimeOffset, scene.Zone, scene.TimeKnown = state.Clock.Read(state.Zone)
	if state.SettingsDamaged {
		scene.Notice = strings.TrimSpace("The saved settings were damaged, so the microphone is muted. " + scene.Notice)
	}
	if state.Link.Online && state.ListenBlocked() == nil && s.WakeWord != nil {
		scene.WakeWord = s.WakeWord()
	}
	if s.Captions && state.Caption != nil {
		scene.Heard, scene.Said = state.Caption.Heard, state.Caption.Said
	}
	if state.Card != nil {
		scene.Mode = display.CardMode
	} else if state.Link.HubFound {
		scene.Mode, scene.Code = display.CodeMode, state.Link.Code
	} else if state.Mode == "" && (scene.Listening || scene.Heard != "" || len(state.Present) > 0 && !state.Asleep) {
		scene.Mode = display.Avatar
	}
	if state.Photo != nil && s.idle(state, scene) {
		scene.Mode, scene.Photo, scene.WakeWord, scene.Timers = display.Clock, state.Photo, "", display.Timers{}
	}
	if state.IsQuiet() {
		scene.Brightness = min(scene.Brightness, state.Quiet.Brightness)
	}
	if state.Asleep {
		scene.Brightness *= sleepLight
	}
	if state.Ringing() {
		scene.Mode, scene.Brightness = display.TimerMode, max(scene.Brightness, ringLight)
	}
	scene.Brightness = max(scene.Brightness, display.MinBrightness)
	if state.Link.Online {
		scene.Link = display.Online
	} else if state.Link.Paired {
		scene.Link = display.Offline
	}
	return scene
}

// Caption serves terminal.CaptionRoute.
func (s *Screen) Caption(_ context.Context, caption terminal.Caption) (terminal.None, error) {
	s.Room.ShowHeard(strings.TrimSpace(caption.Heard))
	return terminal.None{}, nil
}

// SetMode also takes down any card.
func (s *Screen) SetMode(mode string) error {
	if err := s.Draw(); err != nil {
		return err
	}
	err := s.Room.Remember(func(settings *room.Settings) { settings.Mode = display.Mode(mode) })
	s.Room.Update(s.dropCard)
	return cmp.Or(s.Draw(), err)
}

func (s *Screen) SetBrightness(brightness float64) error {
	if err := s.Draw(); err != nil {
		return err
	}
	return s.Room.Remember(func(settings *room.Settings) { settings.Brightness = max(brightness, display.MinBrightness) })
}

// Light calls a blank screen off even while it shows badges, so that the answer follows set_display.
func (s *Screen) Light() (light terminal.Light, _ error) {
	switch scene := s.Scene(); {
	case scene.Alert != "":
		light = terminal.Light{On: true, Brightness: 1}
	case scene.Mode != display.Blank:
		light = terminal.Light{On: true, Brightness: scene.Brightness}
	}
	return light, s.Draw()
}

func (s *Screen) WritePNG(w io.Writer) error {
	s.pictured.frame.CompareAndSwap(0, s.Display.Frame())
	s.pictured.taken.Raise()
	return s.Display.WritePNG(w)
}

// Devices lists the framebuffers, in the form in which audio lists its devices.
func Devices() (devices []audio.Device) {
	paths, _ := filepath.Glob("/dev/fb[0-9]*")
	for i, path := range paths {
		name, _ := os.ReadFile(filepath.Join("/sys/class/graphics", filepath.Base(path), "name"))
		devices = append(devices, audio.Device{
			Kind: "screen", Backend: "framebuffer", ID: path, Name: strings.TrimSpace(string(name)), Default: i == 0,
		})
	}
	return devices
}
