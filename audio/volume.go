package audio

import "fmt"

// DefaultPercent is the level of a speaker that has none of its own, until one is set.
const DefaultPercent = 50

const urgentPercent = 60

// Volume is the speaker's level, 0 to 100. Muting keeps Percent.
type Volume struct {
	Percent int
	Muted   bool
}

func (v Volume) check() error {
	if v.Percent < 0 || v.Percent > 100 {
		return fmt.Errorf("volume %d%% is out of range; use 0 to 100", v.Percent)
	}
	return nil
}

// gain is PulseAudio's cubic curve, so a percentage sounds alike on every backend.
func (v Volume) gain() float64 {
	if v.Muted {
		return 0
	}
	level := float64(v.Percent) / 100
	return level * level * level
}

func (v Volume) forUrgent() Volume { return Volume{Percent: max(v.Percent, urgentPercent)} }

// A volumeControl is a backend whose speakers have a level of their own.
type volumeControl interface {
	volume(endpoint) (Volume, error)
	setVolume(endpoint, Volume) error
}
