package bridge

import (
	"context"

	"comstar/internal/health"
	"comstar/internal/terminal"
)

func (b *bridge) state(context.Context, struct{}) (terminal.State, error) {
	scene := b.scene()
	state := terminal.State{Mode: string(scene.Mode), Sleeping: scene.Asleep, Parts: b.parts()}
	if v, err := b.audio.Volume(); err == nil {
		state.Volume = &terminal.Level{Percent: v.Percent, Muted: v.Muted}
	}
	return state, nil
}

// parts reports on the devices from what is already known of them.
func (b *bridge) parts() []health.Finding {
	sound, screen := b.audio.Status(), b.screen.Status()
	part := func(name string, ok bool, device, problem string) health.Finding {
		if ok {
			return health.Finding{Part: name, State: health.OK, Detail: device}
		}
		return health.Finding{Part: name, State: health.Failed, Detail: problem, Fix: "check that it is plugged in"}
	}
	return []health.Finding{
		part("speaker", sound.Speaker.OK, sound.Speaker.Name, sound.Speaker.Problem),
		part("microphone", sound.Mic.OK, sound.Mic.Name, sound.Mic.Problem),
		part("screen", screen.OK, screen.Name, screen.Problem),
	}
}
