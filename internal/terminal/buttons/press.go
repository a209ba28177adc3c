package buttons

import (
	"context"
	"errors"

	"comstar/control"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/input"
	"comstar/internal/terminal/room"
)

const volumeStep = 10

// sleepKey is a job that only a pin has.
const sleepKey input.Key = "sleep"

// Press does the job of a button or a key.
func (p *Panel) Press(ctx context.Context, key input.Key) {
	event := terminal.Event{Type: terminal.Button, Detail: string(key)}
	if key == input.Talk {
		p.Listener.Start(ctx, event, p.Listener.Audio.NextFrame())
		return
	}
	p.Room.Events.Add(event)
	state := p.Room.Snapshot()
	if state.Ringing() && key != input.MicMute {
		p.Room.Playback.Interrupt(room.Addressed)
	}
	switch key {
	case sleepKey:
		if !state.Ringing() {
			p.Room.Show(func(s *room.State) { s.Asleep = !s.Asleep })
		}
	case input.MicMute:
		_ = p.Room.SetMicMuted(!p.Room.Snapshot().MicMuted) // a failure is logged
	case input.VolumeUp:
		p.changeVolume(func(v terminal.Level) terminal.Level { return terminal.Level{Percent: v.Percent + volumeStep} })
	case input.VolumeDown:
		p.changeVolume(func(v terminal.Level) terminal.Level { return terminal.Level{Percent: v.Percent - volumeStep} })
	case input.SpeakerMute:
		p.changeVolume(func(v terminal.Level) terminal.Level { return terminal.Level{Percent: v.Percent, Muted: !v.Muted} })
	}
}

func (p *Panel) changeVolume(change func(terminal.Level) terminal.Level) {
	if _, err := p.Speaker.ChangeVolume(change); err != nil && !errors.Is(err, control.ErrNotSaved) {
		p.Log.Warn("a volume button had no effect", "why", err)
	}
}
