package room

import (
	"context"
	"errors"
	"slices"
	"testing"

	"comstar/internal/protocol/terminal"
)

func TestAWakeWordIsNotDeliveredLate(t *testing.T) {
	var q Events
	q.countStreams(1)
	q.Add(terminal.Event{Type: terminal.WakeWord})
	q.countStreams(-1)
	q.Add(terminal.Event{Type: terminal.Button, Detail: terminal.TalkButton})
	q.Add(terminal.Event{Type: terminal.Slept})
	q.countStreams(1)
	if !slices.Equal(q.waiting, []terminal.Event{{Type: terminal.Slept}}) {
		t.Errorf("events = %v", q.waiting)
	}
}

func TestMuteAndSleepEndAListening(t *testing.T) {
	for name, change := range map[string]func(*State){"mute": func(s *State) { s.MicMuted = true },
		"sleep": func(s *State) { s.Asleep = true }} {
		var r Room
		ctx, stop := context.WithCancelCause(t.Context())
		r.Update(func(s *State) { s.Listening = &Listening{Stop: stop} })
		_, changed := r.Subscribe()
		r.Update(change)
		<-changed
		if ctx.Err() == nil || r.Snapshot().Listening != nil {
			t.Errorf("after %s it still listens", name)
		}
	}
}

func TestTheBadgeIsDrawnBeforeTheCameraIsUsed(t *testing.T) {
	var r Room
	var badge bool
	r.Draw = func() error {
		badge = r.Snapshot().CameraOn
		return nil
	}
	for range 2 {
		err := r.UseCamera(func() error {
			if !badge {
				t.Error("a picture was taken with no badge")
			}
			r.SetAsleep(true)
			return nil
		})
		if !errors.Is(err, ErrAsleep) {
			t.Errorf("a picture during which it fell asleep gave %v", err)
		}
		r.CameraOff()
		r.SetAsleep(false)
	}
}

func TestSleepWhileTheBadgeIsDrawnKeepsTheCameraOff(t *testing.T) {
	var r Room
	r.Draw = func() error {
		r.Update(func(s *State) { s.Asleep = true })
		return nil
	}
	taken := false
	if err := r.UseCamera(func() error { taken = true; return nil }); !errors.Is(err, ErrAsleep) || taken {
		t.Errorf("got %v; a picture was taken: %t", err, taken)
	}
}
