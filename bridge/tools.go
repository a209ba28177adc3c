package bridge

import (
	"context"

	"comstar/audio"
	"comstar/control"
	"comstar/display"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

type none = terminal.None

type modeAnswer struct {
	OK   bool         `json:"ok"`
	Mode display.Mode `json:"mode"`
}

type toneAnswer struct {
	OK    bool   `json:"ok"`
	Tone  string `json:"tone"`
	Muted bool   `json:"muted,omitempty"`
}

type screenAnswer struct {
	On         bool    `json:"on"`
	Brightness float64 `json:"brightness"`
}

type stateAnswer struct {
	OK    bool   `json:"ok"`
	State string `json:"state"`
}

type sleepAnswer struct {
	Sleeping bool `json:"sleeping"`
}

type volumeAnswer struct {
	OK bool `json:"ok,omitempty"`
	volume
}

// tools is client.terminal.
func (b *bridge) tools() tool.Set {
	return recoverTools(b.log, tool.Set{
		tool.Typed(terminal.SetDisplay, func(_ context.Context, _ tool.Call, in struct{ Mode display.Mode }) (modeAnswer, error) {
			return modeAnswer{true, in.Mode}, b.setMode(in.Mode)
		}),
		tool.Typed(terminal.Show, b.showCard),
		tool.Typed(terminal.ScreenSet, b.setBrightness),
		{Spec: terminal.Screenshot, Run: b.screenshot},
		tool.Typed(terminal.PlayTone, b.playTone),
		tool.Typed(terminal.MicStatus, func(context.Context, tool.Call, none) (control.Mic, error) { return b.Mic(), nil }),
		tool.Typed(terminal.ScreenState, b.screenState),
		tool.Typed(terminal.SleepEnter, func(context.Context, tool.Call, none) (stateAnswer, error) {
			b.SetAsleep(true)
			return stateAnswer{true, "sleeping"}, nil
		}),
		tool.Typed(terminal.SleepExit, func(context.Context, tool.Call, none) (stateAnswer, error) {
			b.SetAsleep(false)
			return stateAnswer{true, "awake"}, nil
		}),
		tool.Typed(terminal.SleepStatus, func(context.Context, tool.Call, none) (sleepAnswer, error) { return sleepAnswer{b.Asleep()}, nil }),
		tool.Typed(terminal.VolumeGet, func(context.Context, tool.Call, none) (volume, error) {
			v, err := b.Volume()
			return volume{v.Percent, v.Muted}, err
		}),
		tool.Typed(terminal.VolumeSet, func(_ context.Context, _ tool.Call, in struct{ Percent int }) (volumeAnswer, error) {
			return changed(b.ChangeVolume(func(control.Volume) control.Volume { return control.Volume{Percent: in.Percent} }))
		}),
		tool.Typed(terminal.VolumeAdjust, func(_ context.Context, _ tool.Call, in struct{ Delta int }) (volumeAnswer, error) {
			return changed(b.adjustVolume(in.Delta))
		}),
		tool.Typed(terminal.VolumeMute, func(_ context.Context, _ tool.Call, in struct{ Muted bool }) (volumeAnswer, error) {
			return changed(b.ChangeVolume(func(v control.Volume) control.Volume { return control.Volume{Percent: v.Percent, Muted: in.Muted} }))
		}),
	})
}

func changed(v control.Volume, err error) (volumeAnswer, error) {
	return volumeAnswer{true, volume{v.Percent, v.Muted}}, err
}

func (b *bridge) playTone(ctx context.Context, _ tool.Call, in struct{ Tone string }) (toneAnswer, error) {
	sound, _ := audio.Tone(in.Tone)
	b.screen.React(in.Tone)
	heard, err := b.play(ctx, sound)
	return toneAnswer{OK: true, Tone: in.Tone, Muted: !heard}, err
}

// screenState calls a blank screen off even while it shows badges, so that the answer follows set_display.
func (b *bridge) screenState(context.Context, tool.Call, none) (state screenAnswer, _ error) {
	switch scene := b.scene(); {
	case scene.Alert != "":
		state = screenAnswer{On: true, Brightness: 1}
	case scene.Mode != display.Blank:
		state = screenAnswer{On: true, Brightness: scene.Brightness}
	}
	return state, b.redraw()
}
