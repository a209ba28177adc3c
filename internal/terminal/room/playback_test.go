package room

import (
	"context"
	"errors"
	"testing"
)

func TestTheWakeWordEndsSomeSoundsAndStopEndsThoseBeforeTheRest(t *testing.T) {
	var p Playback
	speech, leaveSpeech := p.Join(t.Context(), Addressed)
	music, leaveMusic := p.Join(t.Context(), Stopped)
	p.Interrupt(Addressed)
	if !errors.Is(context.Cause(speech), Addressed) || music.Err() != nil {
		t.Errorf("after the wake word: speech %v, music %v", context.Cause(speech), context.Cause(music))
	}
	later, leaveLater := p.Join(t.Context(), Addressed)
	p.Interrupt(Stopped)
	if !errors.Is(context.Cause(later), Stopped) || music.Err() != nil {
		t.Errorf("after stop: later speech %v, music %v", context.Cause(later), context.Cause(music))
	}
	leaveSpeech()
	leaveLater()
	if p.Interrupt(Stopped); !errors.Is(context.Cause(music), Stopped) {
		t.Errorf("after stop with only music: %v", context.Cause(music))
	}
	leaveMusic()
	if len(p.sounds) != 0 {
		t.Errorf("%d sounds are remembered", len(p.sounds))
	}
}
