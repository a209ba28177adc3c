package screen

import (
	"encoding/base64"
	"testing"
	"testing/synctest"
	"time"

	"comstar/display"
	"comstar/internal/dev/phototest"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

func withSlide(t *testing.T) *Screen {
	s := openVirtual(t)
	slide := terminal.Slide{Image: base64.StdEncoding.EncodeToString(phototest.JPEG(t, phototest.Picture(800, 8))), Seconds: 60}
	if _, err := s.ShowSlide(t.Context(), slide); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestASlideShowsOnlyWhileTheRoomIsIdle(t *testing.T) {
	s := withSlide(t)
	start := s.Room.Snapshot()
	for name, c := range map[string]struct {
		change func(*room.State)
		shown  bool
	}{
		"someone there": {func(s *room.State) { s.Present = []string{"ann"} }, true},
		"music, muted":  {func(s *room.State) { s.Playing, s.MicMuted = "Radio", true }, true},
		"the clock":     {func(s *room.State) { s.Mode = display.Clock }, true},
		"an alarm set":  {func(s *room.State) { s.Timers = []display.Timer{{Name: "up"}} }, true},
		"ringing":       {func(s *room.State) { s.Timers = []display.Timer{{Ringing: true}} }, false},
		"a countdown":   {func(s *room.State) { s.Timers = []display.Timer{{Length: time.Hour}} }, false},
		"the avatar":    {func(s *room.State) { s.Mode = display.Avatar }, false},
		"blank":         {func(s *room.State) { s.Mode = display.Blank }, false},
		"asleep":        {func(s *room.State) { s.Asleep = true }, false},
		"a card":        {func(s *room.State) { s.Card = &display.Card{} }, false},
		"an alert":      {func(s *room.State) { s.Alerts = []terminal.Alert{{Message: "Smoke"}} }, false},
		"a notice":      {func(s *room.State) { s.Link.Notice = "No hub" }, false},
		"listening":     {func(s *room.State) { s.Listening = &room.Listening{} }, false},
		"an answer":     {func(s *room.State) { s.Caption = &room.Caption{Said: "Yes"} }, false},
	} {
		s.Room.Update(func(state *room.State) { *state = start; c.change(state) })
		if scene := s.Scene(); (scene.Photo != nil) != c.shown || s.Describe().Idle != c.shown || c.shown && scene.Mode != display.Clock {
			t.Errorf("%s: the mode is %s, and the screen %+v", name, scene.Mode, s.Describe())
		}
	}
	s.Room.Update(func(state *room.State) { *state = start; state.Clock.Set(time.Date(2026, 1, 1, 23, 0, 0, 0, time.UTC)) })
	s.Room.Update(func(state *room.State) {
		state.Zone, state.Quiet.Brightness = time.UTC, 1
		state.Quiet.SetSpan(22*60, 7*60)
	})
	if s.Scene().Photo != nil {
		t.Error("it shows in quiet hours")
	}
}

func TestASlideGoesIfNoOtherComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := withSlide(t)
		time.Sleep(59 * time.Second)
		before := s.Describe().Slide
		time.Sleep(2 * time.Second)
		if after := s.Describe().Slide; !before || after {
			t.Errorf("held before its time: %v; after: %v", before, after)
		}
	})
}
