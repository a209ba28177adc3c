// Package speaker plays the hub's tones and speech, and keeps the volume.
package speaker

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/room"
)

// A Speaker's methods fail when there is no device.
type Speaker struct {
	Room    *room.Room
	Audio   *audio.System
	Display *display.Screen // its face moves with the sound

	changing sync.Mutex
}

func (s *Speaker) Volume() (terminal.Level, error) {
	volume, err := s.Audio.Volume()
	return terminal.Level(volume), err
}

// ChangeVolume applies change to the present volume as one step, keeping it within 0 to 100.
func (s *Speaker) ChangeVolume(change func(terminal.Level) terminal.Level) (terminal.Level, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	before, err := s.Volume()
	if err != nil {
		return before, err
	}
	after := change(before)
	after.Percent = min(max(after.Percent, 0), 100)
	if err := s.Audio.SetVolume(audio.Volume(after)); err != nil {
		return before, err
	}
	s.Display.FlashVolume(after.Percent, after.Muted)
	return after, s.Room.Remember(func(settings *room.Settings) {
		if settings.Volume == nil || *settings.Volume != after {
			settings.Volume = &after
		}
	})
}

// PlayTone returns once the tone has played.
func (s *Speaker) PlayTone(ctx context.Context, tone string) (heard bool, _ error) {
	sound, _ := audio.Tone(tone)
	s.Display.React(tone)
	return s.play(ctx, sound)
}

// Speak serves terminal.SpeakRoute.
func (s *Speaker) Speak(ctx context.Context, clip terminal.Clip) (terminal.Spoken, error) {
	alert := s.Room.AlertStarted.Next()
	if len(s.Room.Snapshot().Alerts) > 0 {
		return terminal.Spoken{Cut: true}, nil
	}
	sound := audio.Sound{Rate: clip.Rate, Samples: make([]int16, len(clip.PCM)/2)}
	_, _ = binary.Decode(clip.PCM, binary.LittleEndian, sound.Samples) // sized to fit
	if clip.Rate <= 0 {
		return terminal.Spoken{Fault: tool.Faultf(tool.InvalidParams, "the clip has no sample rate")}, nil
	}
	playing, stop := s.Room.Playback.Join(ctx, room.Addressed)
	var cut bool
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-alert:
			cut = true
			stop()
		case <-playing.Done():
		}
	})
	defer s.Room.ShowSaid(clip.Text)()
	defer s.Display.Speak(sound.Samples, sound.Rate)() // closes the mouth
	heard, err := s.play(playing, sound)
	stop()
	watching.Wait()
	_, interrupted := errors.AsType[room.Interruption](context.Cause(playing))
	switch {
	case interrupted:
		return terminal.Spoken{Interrupted: true}, nil
	case err == nil:
		return terminal.Spoken{Muted: !heard}, nil
	case cut:
		return terminal.Spoken{Cut: true}, nil
	}
	return terminal.Spoken{Fault: tool.AsFault(err, tool.DeviceError)}, nil
}

// play is for the sounds that quiet hours turn down: all but alerts and the listening cue.
func (s *Speaker) play(ctx context.Context, sound audio.Sound) (heard bool, err error) {
	share := 1.0
	if state := s.Room.Snapshot(); state.IsQuiet() {
		share = state.Quiet.Volume
		softer := make([]int16, len(sound.Samples))
		for i, sample := range sound.Samples {
			softer[i] = int16(float64(sample) * share)
		}
		sound.Samples = softer
	}
	heard, err = s.Audio.Play(ctx, sound)
	if errors.Is(err, audio.ErrBusy) {
		err = tool.Faultf(tool.Unavailable, "%s", err)
	}
	return heard && share > 0, err
}
