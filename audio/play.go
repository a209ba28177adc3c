package audio

import (
	"context"
	"fmt"
	"time"

	"comstar/internal/platform/hint"
)

const (
	maxSounds = 8

	// HDMI and Bluetooth sinks get silence to wake up on, time to empty their
	// own buffers, and are kept running for a while in case more follows.
	leadIn    = 500 * time.Millisecond
	leadOut   = 200 * time.Millisecond
	keepAwake = 5 * time.Second
)

var errInterrupted = hint.New("it went away during the sound", "check that it is plugged in")

// An output is a mixer feeding a running device.
type output struct {
	mixer   *mixer
	flow    *flow
	drowsy  bool
	stopped chan struct{}
}

func (s *speaker) play(ctx context.Context, sound Sound) (heard bool, err error) {
	v := sound.voice()
	out, audibleAtFirst, err := s.begin(v)
	if err != nil {
		return false, err
	}
	audibleAtLast, err := s.finish(ctx, out, v)
	return audibleAtFirst || audibleAtLast, err
}

// finish waits for the end of a voice that has begun.
func (s *speaker) finish(ctx context.Context, out *output, v *voice) (audible bool, err error) {
	failure := out.await(ctx, v)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case failure != nil && s.output == out:
		err = s.lose("play on", failure)
	case failure != nil && s.slot.closed:
		err = fmt.Errorf("%w: %w", ErrNoSpeaker, errClosed)
	case failure != nil:
		err = fmt.Errorf("%w: %w", ErrNoSpeaker, errInterrupted)
	default:
		err = ctx.Err()
	}
	s.end(v)
	return s.setting.gain() > 0, err
}

func (s *speaker) begin(v *voice) (out *output, audible bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.playing >= maxSounds {
		return nil, false, hint.Add(fmt.Errorf("%w: %d sounds are playing", ErrBusy, maxSounds), "try again when one ends")
	}
	if err := s.ready(); err != nil {
		return nil, false, err
	}
	s.playing++
	if v.urgent {
		s.urgent++
		err = s.applyVolume()
	}
	if err == nil {
		err = s.addVoice(v)
	}
	if err != nil {
		s.end(v)
	}
	return s.output, v.urgent || s.setting.gain() > 0, err
}

// addVoice puts the sound in a new flow's very first buffer, so that the
// buffer's length adds nothing to the delay.
func (s *speaker) addVoice(v *voice) error {
	if s.output != nil {
		s.output.mixer.add(v)
		return nil
	}
	out := &output{mixer: &mixer{}, drowsy: s.slot.device.drowsy, stopped: make(chan struct{})}
	if out.drowsy {
		out.mixer.leadIn = frames(leadIn)
	}
	out.mixer.setGains(s.gains())
	out.mixer.add(v)
	var err error
	reference := &loopback{timeline: s.timeline}
	out.flow, err = startFlow(s.slot.backend, s.slot.device, func(pcm []byte) {
		out.mixer.render(pcm)
		reference.write(pcm)
	})
	if err != nil {
		return s.lose("open", err)
	}
	s.output = out
	return nil
}

func (s *speaker) end(v *voice) {
	s.playing--
	s.idleSince = time.Now()
	if s.playing == 0 && !s.slot.device.drowsy {
		s.stopOutput()
	}
	if v.urgent {
		s.urgent--
		_ = s.applyVolume() // a failure shows in the status, and attach fixes it
	}
}

func (s *speaker) stopOutput() {
	if s.output != nil {
		s.output.flow.stop()
		close(s.output.stopped)
		s.output = nil
	}
}

// await returns nil once v has been played, or faded out because ctx ended.
func (o *output) await(ctx context.Context, v *voice) error {
	watchdog := time.NewTicker(stallLimit / 5)
	defer watchdog.Stop()
	for cancelled := ctx.Done(); ; {
		select {
		case <-v.done:
			if o.drowsy {
				time.Sleep(leadOut)
			}
			return nil
		case <-cancelled:
			o.mixer.fadeOut(v)
			cancelled = nil
		case <-o.stopped:
			return errInterrupted
		case <-watchdog.C:
			if err := o.flow.check(); err != nil {
				return err
			}
		}
	}
}
