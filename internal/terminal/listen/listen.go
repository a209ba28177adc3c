package bridge

import (
	"context"
	"errors"
	"time"

	"comstar/audio"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/utterance"
)

const (
	takeUpWithin  = 4 * time.Second // or the hub has missed a wake word
	longestListen = 60 * time.Second
	micStall      = 3 * time.Second
)

// A listening lasts for as long as the screen and the LED say so. The bridge's mu guards it.
type listening struct {
	opening *opening
	stop    context.CancelCauseFunc // nil until the hub takes it up
}

// An opening is the point from which sound may leave, once the room has had its cue.
type opening struct {
	from      int64
	afterWord bool
	cued      chan struct{}
	err       error // of the cue; read it after cued
}

// summon is what the wake word and the talk button do. If the hub is already
// listening, that begins afresh, and there is no event.
func (b *bridge) summon(ctx context.Context, event terminal.Event, from int64) {
	o := &opening{from: from, afterWord: event.Type == terminal.WakeWord, cued: make(chan struct{})}
	var l *listening
	b.update(func() {
		if !o.afterWord {
			b.asleep = false
		}
		if b.settings.MicMuted {
			return
		}
		if b.asleep = false; o.afterWord {
			b.hearing.lastWake = time.Now()
		}
		if l = b.hearing.listening; l == nil || l.stop == nil {
			l = &listening{}
			b.events.add(event)
		}
		l.opening, b.hearing.listening = o, l
	})
	if l == nil {
		return
	}
	kept := b.audio.Tap(from) // until the hub has had its chance
	b.cue(ctx, o)
	time.AfterFunc(takeUpWithin, func() {
		defer kept.Close()
		if ctx.Err() == nil {
			b.update(func() {
				if b.hearing.listening == l && l.stop == nil {
					b.hearing.listening = nil
				}
			})
		}
	})
}

func (b *bridge) cue(ctx context.Context, o *opening) {
	defer close(o.cued)
	tone, _ := audio.Tone("ack")
	tone.Urgent = true
	if _, err := b.audio.Play(ctx, tone); err != nil {
		o.err = tool.Faultf(tool.DeviceError, "the terminal does not listen without a tone to say so: %v", err)
	}
}

// deaf says why the terminal may not listen, if so. It needs mu.
func (b *bridge) deaf() error {
	switch {
	case b.settings.MicMuted:
		return tool.Faultf(tool.DeviceError, "the microphone is muted").WithHint("only someone at the terminal can unmute it")
	case b.asleep:
		return tool.Faultf(tool.Unavailable, "the terminal is asleep").WithHint("call sleep_exit first")
	}
	return nil
}

// stopIfDeaf needs mu.
func (b *bridge) stopIfDeaf() {
	if l := b.hearing.listening; l != nil && b.deaf() != nil {
		if b.hearing.listening = nil; l.stop != nil {
			l.stop(b.deaf())
		}
	}
}

// listen serves terminal.ListenRoute.
func (b *bridge) listen(ctx context.Context, order terminal.Listen) (terminal.Heard, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer b.audio.Tap(0).Close() // keeps the sound from the cue on
	var l *listening
	var o *opening
	var pcm []byte
	var err error
	b.update(func() {
		if l, err = b.takeUp(order.AfterWake, stop); err == nil {
			o = l.opening
		}
	})
	if err == nil {
		pcm, err = b.record(ctx, l, o, order)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return terminal.Heard{Fault: tool.AsFault(err, tool.DeviceError)}, nil
	}
	return terminal.Heard{PCM: pcm}, nil
}

// record ends the listening when it returns or panics.
func (b *bridge) record(ctx context.Context, l *listening, o *opening, order terminal.Listen) ([]byte, error) {
	defer b.update(func() {
		if b.hearing.listening == l {
			b.hearing.listening = nil
		}
	})
	if !order.AfterWake {
		b.cue(ctx, o)
	}
	return b.capture(ctx, l, order)
}

// takeUp needs mu.
func (b *bridge) takeUp(afterWake bool, stop context.CancelCauseFunc) (*listening, error) {
	l, mic := b.hearing.listening, b.audio.Status().Mic
	switch {
	case b.deaf() != nil:
		return nil, b.deaf()
	case !mic.OK:
		return nil, tool.Faultf(tool.DeviceError, "no microphone: %s", mic.Problem)
	case l != nil && l.stop != nil:
		return nil, tool.Faultf(tool.Unavailable, "the terminal is already listening for someone else").WithHint("try again in a few seconds")
	case afterWake && l == nil:
		return nil, tool.Faultf(tool.Unavailable, "there has been no wake word in the last %v", takeUpWithin)
	case !afterWake:
		l = &listening{opening: &opening{from: b.audio.NextFrame(), cued: make(chan struct{})}}
	}
	l.stop, b.hearing.listening = stop, l
	return l, nil
}

func (b *bridge) capture(ctx context.Context, l *listening, order terminal.Listen) ([]byte, error) {
	stall := time.AfterFunc(micStall, func() { l.stop(errors.New("the microphone's sound stopped; check that it is plugged in")) })
	defer stall.Stop()
	var o *opening
	var tap *audio.Tap
	var speech *utterance.Detector
	for {
		var latest *opening
		b.locked(func() { latest = l.opening })
		if latest != o {
			o = latest
			stall.Stop()
			if <-o.cued; o.err != nil {
				return nil, o.err
			}
			tap = b.audio.Tap(o.from - utterance.History)
			defer tap.Close()
			speech = &utterance.Detector{From: o.from, AfterWord: o.afterWord, Max: min(time.Duration(order.MaxMs)*time.Millisecond, longestListen)}
			// The wait for speech starts after the cue.
			speech.Wait = time.Duration(order.WaitMs)*time.Millisecond + time.Duration(b.audio.NextFrame()-o.from)*audio.FrameTime
		}
		stall.Reset(micStall)
		frame, err := tap.Read(ctx)
		if err != nil {
			return nil, err
		}
		if speech.Add(frame) {
			return speech.PCM(), nil
		}
	}
}
