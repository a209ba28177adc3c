// Package audio is a room's speaker and microphone, under PulseAudio, PipeWire
// or bare ALSA. Start at [Open]. Devices may come and go while a [System] is
// open; [System.Status] says what works now, and why not.
package audio

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
)

var (
	// ErrNoSpeaker is wrapped, with its cause, when there is no working speaker.
	ErrNoSpeaker = errors.New("no speaker")
	// ErrBusy is wrapped when too many sounds are playing to add another.
	ErrBusy = errors.New("speaker busy")

	errClosed = errors.New("audio has been closed")
)

// Config chooses the devices and their first settings.
type Config struct {
	// Backend is "auto" (pulse, else alsa; also the meaning of ""), "pulse",
	// "alsa", "virtual" or "off".
	Backend string
	// Speaker and Mic are a device's name or id, or a unique part of one, in
	// any case. Empty means the best there is. The virtual backend ignores them.
	Speaker, Mic string
	// Volume is applied before the first sound. Nil adopts the sink's own
	// level, or 50% where there is no sound server.
	Volume *Volume
	// MicMuted leaves the microphone closed.
	MicMuted bool
	// Log receives a line when a device's status changes. It may be nil.
	Log *slog.Logger
}

// System is one speaker and one microphone. It is safe for concurrent use.
type System struct {
	speaker *speaker
	mic     *mic
	ducks   atomic.Int32
	stop    context.CancelFunc
	watches sync.WaitGroup
}

// Open makes a first attempt at both devices and keeps watching them. It fails
// only for an invalid Config: a missing device shows in Status.
func Open(config Config) (*System, error) {
	if err := checkBackend(config.Backend); err != nil {
		return nil, fmt.Errorf("open audio: %w", err)
	}
	if config.Volume != nil {
		if err := config.Volume.check(); err != nil {
			return nil, fmt.Errorf("open audio: %w", err)
		}
	}
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	ctx, stop := context.WithCancel(context.Background())
	shared := &timeline{}
	s := &System{speaker: newSpeaker(config, shared), mic: newMic(config, shared), stop: stop}

	var first sync.WaitGroup
	first.Go(s.speaker.poll)
	first.Go(s.mic.poll)
	first.Wait()

	s.watches.Go(func() { watch(ctx, s.speaker.slot.backends.changed, s.speaker.poll) })
	s.watches.Go(func() { watch(ctx, s.mic.slot.backends.changed, s.mic.poll) })
	return s, nil
}

func watch(ctx context.Context, changed <-chan struct{}, poll func()) {
	ticker := time.NewTicker(machine.Idle(time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-ticker.C:
		}
		poll()
	}
}

// Close releases both devices. Sounds still playing fail, and a volume raised
// for an urgent one is put back. A second Close is harmless.
func (s *System) Close() error {
	s.stop()
	s.watches.Wait()
	s.mic.close()
	return s.speaker.close()
}

// Volume returns the true level, even if another program changed the sink.
// While an urgent sound plays it returns the setting that will be restored.
func (s *System) Volume() (Volume, error) {
	volume, err := s.speaker.volume()
	if err != nil {
		return Volume{}, fmt.Errorf("read volume: %w", err)
	}
	return volume, nil
}

// SetVolume changes what the room hears, sounds already playing included.
func (s *System) SetVolume(volume Volume) error {
	err := volume.check()
	if err == nil {
		err = s.speaker.setVolume(volume)
	}
	if err != nil {
		return fmt.Errorf("set volume: %w", err)
	}
	return nil
}

// Play returns once the last sample has left the speaker; heard is false if
// that was muted or at 0%. Up to eight sounds mix, and a ninth is ErrBusy.
// Losing the device is ErrNoSpeaker. If ctx ends first, the sound fades out and
// Play returns ctx's error. Play does not keep the samples.
func (s *System) Play(ctx context.Context, sound Sound) (heard bool, err error) {
	err = errors.Join(sound.check(), ctx.Err())
	if err == nil {
		defer s.mic.tape.markOwn()()
		heard, err = s.speaker.play(ctx, sound)
	}
	if err != nil {
		return false, fmt.Errorf("play sound: %w", err)
	}
	return heard, nil
}

// SetMicMuted closes the capture device, or tries to open it again, before it returns.
func (s *System) SetMicMuted(muted bool) { s.mic.setMuted(muted) }

// UseSpeaker replaces Config.Speaker, and says why that device does not work, if it does not. The choice stands either way.
// The volume and mute carry over. Sounds that are playing on another device fail.
func (s *System) UseSpeaker(name string) error {
	s.speaker.mu.Lock()
	defer s.speaker.mu.Unlock()
	s.speaker.slot.setWant(name)
	return s.speaker.slot.refresh(false)
}

// UseMic is UseSpeaker for Config.Mic. A muted microphone stays closed, which is an error.
func (s *System) UseMic(name string) error {
	s.mic.mu.Lock()
	defer s.mic.mu.Unlock()
	s.mic.slot.setWant(name)
	s.mic.update()
	return s.mic.slot.problem
}

// Status never waits for a device.
func (s *System) Status() Status {
	return Status{Speaker: *s.speaker.slot.status.Load(), Mic: s.mic.status()}
}

// NeedsHDMI reports whether powering the screen down would silence the speaker. It never waits for a device.
func (s *System) NeedsHDMI() bool {
	return s.speaker.slot.status.Load().hdmi || s.speaker.slot.wantsHDMI.Load()
}

// Status is the health of both devices.
type Status struct{ Speaker, Mic DeviceStatus }

// DeviceStatus is the health of one device. A microphone is OK only while its
// frames arrive; a muted one has the Problem "muted".
type DeviceStatus struct {
	OK      bool   `json:"ok"`
	Name    string `json:"name,omitempty"`
	Backend string `json:"backend"`
	Why     string `json:"why,omitempty"` // it was chosen
	Problem string `json:"problem,omitempty"`

	Cause, Hint string `json:"-"` // the two parts of Problem; Hint may be empty
	Muted       bool   `json:"-"` // only ever a microphone

	hdmi bool
}

func (s DeviceStatus) failed(problem error) DeviceStatus {
	s.OK, s.Problem, s.Muted = false, problem.Error(), errors.Is(problem, errMuted)
	s.Cause, s.Hint = hint.Split(problem)
	return s
}
