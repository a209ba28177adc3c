package audio

import (
	"fmt"
	"sync"
	"time"
)

// A speaker owns the output device and its volume. The device runs only while
// there is something to play, so an idle speaker costs nothing.
type speaker struct {
	mu       sync.Mutex
	slot     *slot
	timeline *timeline

	setting Volume // the user's, which follows the sink unless raised
	chosen  bool   // whether setting is more than a default
	raised  bool   // whether the sink is turned up for an urgent sound

	output          *output // nil while idle
	playing, urgent int
	idleSince       time.Time
}

func newSpeaker(config Config, shared *timeline) *speaker {
	s := &speaker{timeline: shared, setting: Volume{Percent: DefaultPercent}}
	if config.Volume != nil {
		s.setting, s.chosen = *config.Volume, true
	}
	s.slot = newSlot(kindSpeaker, config.Speaker, config, s.attach, s.release)
	return s
}

func (s *speaker) attach() error {
	if s.chosen {
		if err := s.writeSink(false); err != nil {
			return err
		}
	}
	return probe(s.slot.backend, s.slot.device)
}

func (s *speaker) release() {
	s.stopOutput()
	if s.raised {
		// A sink that has gone cannot be turned down; attach does it on its return.
		_ = s.writeSink(false)
		s.raised = false
	}
}

func (s *speaker) poll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.playing == 0 && time.Since(s.idleSince) > keepAwake {
		s.stopOutput()
	}
	_ = s.ready() // the outcome is in the slot's status
}

// ready makes sure that there is a device and that setting is up to date.
func (s *speaker) ready() error {
	if err := s.slot.refresh(s.playing > 0); err != nil {
		return fmt.Errorf("%w: %w", ErrNoSpeaker, err)
	}
	if err := s.readSink(); err != nil {
		return s.lose("read the volume of", err)
	}
	return nil
}

func (s *speaker) lose(step string, cause error) error {
	return fmt.Errorf("%w: %w", ErrNoSpeaker, s.slot.fail(s.slot.explain(step, cause)))
}

func (s *speaker) volume() (Volume, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.ready()
	return s.setting, err
}

func (s *speaker) setVolume(volume Volume) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ready(); err != nil {
		return err
	}
	previous := s.setting
	s.setting = volume
	if err := s.applyVolume(); err != nil {
		s.setting = previous
		return err
	}
	s.chosen = true
	return nil
}

func (s *speaker) applyVolume() error {
	if err := s.writeSink(s.urgent > 0); err != nil {
		return s.lose("set the volume of", err)
	}
	if s.output != nil {
		s.output.mixer.setGains(s.gains())
	}
	return nil
}

// gains is the part of the volume that falls to the mixer. On a raised sink it
// holds ordinary sounds down to the user's setting.
func (s *speaker) gains() (normal, urgent float64) {
	normal, urgent = s.setting.gain(), s.setting.forUrgent().gain()
	if _, ok := s.slot.backend.(volumeControl); !ok {
		return normal, urgent
	}
	if s.raised {
		return normal / urgent, 1
	}
	return 1, 1
}

func (s *speaker) readSink() error {
	sink, ok := s.slot.backend.(volumeControl)
	if !ok || s.raised {
		return nil
	}
	volume, err := sink.volume(s.slot.device)
	if err == nil {
		s.setting, s.chosen = volume, true
	}
	return err
}

func (s *speaker) writeSink(raise bool) error {
	sink, ok := s.slot.backend.(volumeControl)
	if !ok {
		return nil
	}
	s.raised = raise
	if raise {
		return sink.setVolume(s.slot.device, s.setting.forUrgent())
	}
	return sink.setVolume(s.slot.device, s.setting)
}

func (s *speaker) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopOutput()
	if s.raised {
		if err = s.writeSink(false); err != nil {
			err = s.slot.explain("restore the volume of", err)
		}
	}
	s.slot.close()
	return err
}
