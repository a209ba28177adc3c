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
	// own buffers, and a running stream for a while in case more follows.
	leadIn    = 500 * time.Millisecond
	leadOut   = 200 * time.Millisecond
	keepAwake = 5 * time.Second
)

var errInterrupted = hint.New("it went away during the sound", "check that it is plugged in")

// An output is a mixer feeding a running stream.
type output struct {
	mixer   *mixer
	stream  *stream
	drowsy  bool
	stopped chan struct{}
}

func (s *speaker) play(ctx context.Context, sound Sound) (heard bool, err error) {
	out, voice, audible, err := s.begin(sound)
	if err != nil {
		return false, err
	}
	failure := out.await(ctx, voice)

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
	s.end(sound)
	return audible || s.setting.gain() > 0, err
}

func (s *speaker) begin(sound Sound) (out *output, v *voice, audible bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.playing >= maxSounds {
		return nil, nil, false, hint.Add(fmt.Errorf("%w: %d sounds are playing", ErrBusy, maxSounds), "try again when one ends")
	}
	if err := s.ready(); err != nil {
		return nil, nil, false, err
	}
	s.playing++
	if sound.Urgent {
		s.urgent++
		err = s.applyVolume()
	}
	if err == nil {
		v, err = s.addVoice(sound)
	}
	if err != nil {
		s.end(sound)
	}
	return s.output, v, sound.Urgent || s.setting.gain() > 0, err
}

// addVoice puts the sound in a new stream's very first buffer, so that the
// buffer's length adds nothing to the delay.
func (s *speaker) addVoice(sound Sound) (*voice, error) {
	if s.output != nil {
		return s.output.mixer.add(sound), nil
	}
	out := &output{mixer: &mixer{}, drowsy: s.slot.device.drowsy, stopped: make(chan struct{})}
	if out.drowsy {
		out.mixer.leadIn = frames(leadIn)
	}
	out.mixer.setGains(s.gains())
	v := out.mixer.add(sound)
	var err error
	out.stream, err = startStream(s.slot.backend, s.slot.device, out.mixer.render)
	if err != nil {
		return nil, s.lose("open", err)
	}
	s.output = out
	return v, nil
}

func (s *speaker) end(sound Sound) {
	s.playing--
	s.idleSince = time.Now()
	if s.playing == 0 && !s.slot.device.drowsy {
		s.stopOutput()
	}
	if sound.Urgent {
		s.urgent--
		_ = s.applyVolume() // a failure shows in the status, and attach fixes it
	}
}

func (s *speaker) stopOutput() {
	if s.output != nil {
		s.output.stream.stop()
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
			if err := o.stream.check(); err != nil {
				return err
			}
		}
	}
}
