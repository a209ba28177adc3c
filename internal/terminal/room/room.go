// Package room holds the state that a terminal's parts share, and the privacy rules on it:
//
//   - Muted or asleep, the terminal does not listen, and any listening ends at once. Either takes the captions down.
//   - The state never says muted while the microphone is open.
//   - The camera's badge is drawn before a picture is taken, and none is taken asleep.
package room

import (
	"context"
	"image"
	"log/slog"
	"sync"
	"time"

	"comstar/display"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// ErrAsleep refuses a picture.
var ErrAsleep = hint.New("the terminal is asleep, and takes no pictures", "wake it first")

// State is the room at one moment. A change replaces its slices and pointers, so a copy is safe to read.
type State struct {
	Settings
	SettingsDamaged bool // found so at the start, and nobody has set the microphone since

	// These are as configured, or as the hub has set them.
	Zone            *time.Location // nil for the hub's
	Quiet           QuietHours
	UsualBrightness float64 // until a caller sets one

	Asleep    bool
	Metering  bool       // the microphone's level is leaving the terminal
	Listening *Listening // nil unless sound may leave the terminal
	CameraOn  bool       // the badge is up, so the camera may be on
	Present   []string   // the users whom the camera sees
	Alerts    []terminal.Alert
	Card      *display.Card
	Photo     image.Image // of the slideshow, for when the room is idle
	Caption   *Caption
	Timers    []display.Timer // those that ring come first
	Playing   string          // a title for the screen, while media plays
	Link      Link
	Clock     Clock

	badgeDrawn bool
	saveErr    error
}

// A Listening lasts for as long as the screen and the LED say that the terminal listens.
type Listening struct {
	Stop context.CancelCauseFunc // ends the hub's request for the sound; nil until there is one
}

// Link is the state of the link to the hub.
type Link struct {
	Paired, Online bool
	Room           string
	Code           string // for pairing, as 123-456-789, while one is on offer
	HubFound       bool   // a hub could take the code
	Problem        error
	Advice         string // what someone has to do, if anything
	Notice         string // the advice, for as long as it belongs on the screen
}

// A Room is safe for concurrent use, once its fields are set.
type Room struct {
	Data    string // the folder of the settings
	Log     *slog.Logger
	Draw    func() error // returns once the screen shows the present state
	MuteMic func(bool)   // closes or opens the microphone

	Events       Events
	Playback     Playback
	AlertStarted wakeup.Signal

	micMu, diskMu sync.Mutex // apart from mu, so that a stuck device holds up nothing else
	mu            sync.Mutex
	state         State
	changed       wakeup.Signal
}

// Snapshot returns the present state.
func (r *Room) Snapshot() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// Subscribe returns the present state, and a channel that the next change closes.
func (r *Room) Subscribe() (State, <-chan struct{}) {
	changed := r.changed.Next()
	return r.Snapshot(), changed
}

// Update changes the state and tells the subscribers. Change runs under the room's lock, so it must not wait.
func (r *Room) Update(change func(*State)) {
	defer r.changed.Raise()
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &r.state
	wasAsleep, wasMuted := s.Asleep, s.MicMuted
	change(s)
	if s.Asleep && !wasAsleep {
		r.Events.Add(terminal.Event{Type: terminal.Slept})
	} else if wasAsleep && !s.Asleep {
		r.Events.Add(terminal.Event{Type: terminal.Woke})
	}
	if s.Asleep && !wasAsleep || s.MicMuted && !wasMuted {
		s.Caption = nil
	}
	if s.MicMuted || s.Asleep {
		s.Metering = false
	}
	if s.Listening != nil && s.ListenBlocked() != nil {
		if s.Listening.Stop != nil {
			s.Listening.Stop(s.ListenBlocked())
		}
		s.Listening = nil
	}
}

// Show is Update, but returns only once the screen, if there is one, shows the change.
func (r *Room) Show(change func(*State)) {
	r.Update(change)
	_ = r.Draw()
}

// Ringing reports whether a timer or an alarm rings.
func (s *State) Ringing() bool { return len(s.Timers) > 0 && s.Timers[0].Ringing }

// Listens reports whether the screen and the LED must say that the terminal listens.
func (s *State) Listens() bool { return s.Listening != nil || s.Metering }

// ListenBlocked says why the terminal may not listen, or is nil if it may.
func (s *State) ListenBlocked() error {
	switch {
	case s.MicMuted:
		return tool.Faultf(tool.DeviceError, "the microphone is muted").WithHint("only someone at the terminal can unmute it")
	case s.Asleep:
		return tool.Faultf(tool.Unavailable, "the terminal is asleep").WithHint("call sleep_exit first")
	}
	return nil
}

func (r *Room) Asleep() bool          { return r.Snapshot().Asleep }
func (r *Room) SetAsleep(asleep bool) { r.Show(func(s *State) { s.Asleep = asleep }) }

// SetMicMuted takes effect even if it fails, as [Room.Remember] does.
func (r *Room) SetMicMuted(muted bool) error {
	r.micMu.Lock()
	defer r.micMu.Unlock()
	if muted {
		r.MuteMic(true)
	} else {
		defer r.MuteMic(false)
	}
	r.Update(func(s *State) { s.SettingsDamaged = false })
	return r.Remember(func(s *Settings) { s.MicMuted = muted })
}

// UseCamera calls take once the badge is on the screen. After ErrAsleep, any picture must be discarded.
func (r *Room) UseCamera(take func() error) error {
	state := r.Snapshot()
	if state.Asleep {
		return ErrAsleep
	}
	if !state.badgeDrawn {
		r.Show(func(s *State) { s.CameraOn = true })
		r.Update(func(s *State) { s.badgeDrawn = true })
	}
	if r.Asleep() { // drawing takes time
		return ErrAsleep
	}
	err := take()
	if r.Asleep() {
		return ErrAsleep
	}
	return err
}

// CameraOff takes the badge down. The camera must be off, with no UseCamera under way.
func (r *Room) CameraOff() { r.Show(func(s *State) { s.CameraOn, s.badgeDrawn = false, false }) }
