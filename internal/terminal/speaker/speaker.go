package bridge

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"

	"comstar/audio"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// speak serves terminal.SpeakRoute.
func (b *bridge) speak(ctx context.Context, clip terminal.Clip) (terminal.Spoken, error) {
	alert := b.alertStarted.Next()
	if len(b.currentAlerts().standing()) > 0 {
		return terminal.Spoken{Cut: true}, nil
	}
	sound := audio.Sound{Rate: clip.Rate, Samples: make([]int16, len(clip.PCM)/2)}
	_, _ = binary.Decode(clip.PCM, binary.LittleEndian, sound.Samples) // sized to fit
	if clip.Rate <= 0 {
		return terminal.Spoken{Fault: tool.Faultf(tool.InvalidParams, "the clip has no sample rate")}, nil
	}
	playing, stop := context.WithCancel(ctx)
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
	defer b.screen.Speak(sound.Samples, sound.Rate)() // closes the mouth
	heard, err := b.play(playing, sound)
	stop()
	watching.Wait()
	switch {
	case err == nil:
		return terminal.Spoken{Muted: !heard}, nil
	case cut:
		return terminal.Spoken{Cut: true}, nil
	}
	return terminal.Spoken{Fault: tool.AsFault(err, tool.DeviceError)}, nil
}

// play is for the sounds that quiet hours turn down: all but alerts and the listening cue.
func (b *bridge) play(ctx context.Context, sound audio.Sound) (heard bool, err error) {
	share := 1.0
	if b.quiet() {
		share = b.config.Quiet.Volume
		softer := make([]int16, len(sound.Samples))
		for i, sample := range sound.Samples {
			softer[i] = int16(float64(sample) * share)
		}
		sound.Samples = softer
	}
	if heard, err = b.audio.Play(ctx, sound); errors.Is(err, audio.ErrBusy) {
		err = tool.Faultf(tool.Unavailable, "%s", err)
	}
	return heard && share > 0, err
}
