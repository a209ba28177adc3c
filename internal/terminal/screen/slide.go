package screen

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"sync"
	"time"

	"comstar/display"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

type slideState struct {
	decoding sync.Mutex
	expiry   *time.Timer // used only inside Room.Update
}

// ShowSlide serves terminal.SlideRoute.
func (s *Screen) ShowSlide(_ context.Context, slide terminal.Slide) (_ terminal.None, err error) {
	if !s.slide.decoding.TryLock() {
		return terminal.None{}, errors.New("another slide is being read")
	}
	defer s.slide.decoding.Unlock()
	var photo image.Image
	if slide.Image != "" {
		screen := s.Display.Status()
		if photo, err = readImage(slide.Image, image.Pt(screen.Width, screen.Height)); err != nil {
			return terminal.None{}, fmt.Errorf("the slide %w", err)
		}
	}
	s.Room.Update(func(state *room.State) {
		if s.slide.expiry != nil {
			s.slide.expiry.Stop()
		}
		state.Photo = photo
		s.slide.expiry = time.AfterFunc(time.Duration(slide.Seconds)*time.Second, func() { s.dropSlide(photo) })
	})
	return terminal.None{}, s.Draw()
}

func (s *Screen) dropSlide(photo image.Image) {
	s.Room.Update(func(state *room.State) {
		if state.Photo == photo {
			state.Photo = nil
		}
	})
}

// Describe is nil if there is no screen.
func (s *Screen) Describe() *terminal.Screen {
	status, state := s.Display.Status(), s.Room.Snapshot()
	if status.Width == 0 {
		return nil
	}
	return &terminal.Screen{
		Width: status.Width, Height: status.Height, Idle: s.idle(state, s.Scene()), Slide: state.Photo != nil, Frame: s.Display.Frame(),
	}
}

// idle reports whether the screen has nothing better to show than a photo.
// Neither someone who is merely in the room nor tomorrow's alarm is better.
func (s *Screen) idle(state room.State, scene display.Scene) bool {
	chosen := state.Mode != "" && state.Mode != display.Clock
	covered := scene.Mode == display.CardMode || scene.Mode == display.CodeMode || scene.Alert != "" || scene.Notice != ""
	talking := scene.Listening || state.Caption != nil
	timing := slices.ContainsFunc(state.Timers, func(t display.Timer) bool { return t.Length > 0 || t.Ringing || t.Missed || t.Note != "" })
	return !chosen && !covered && !talking && !timing && !state.Asleep && !state.IsQuiet()
}
