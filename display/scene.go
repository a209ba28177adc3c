package display

import (
	"image"
	"math"
	"time"
)

// Mode is what fills the screen.
type Mode string

// The modes.
const (
	Avatar Mode = "avatar"
	Clock  Mode = "clock"
	Blank  Mode = "blank"
	// CardMode shows Scene.Card.
	CardMode Mode = "card"
	// CodeMode shows Scene.Code.
	CodeMode Mode = "code"
	// TimerMode shows those of Scene.Timers that ring.
	TimerMode Mode = "timer"
)

// Link is how the terminal stands with its hub.
type Link int

// The states of the link. All but Online show a badge.
const (
	Unpaired Link = iota
	Offline
	Online
)

// Scene is everything the screen should say. Text that does not fit, or is
// longer than 600 characters, ends in an ellipsis.
type Scene struct {
	Mode   Mode
	Asleep bool
	Link   Link
	Room   string // shown small, on the clock

	MicMuted, SpeakerMuted, CameraInUse bool

	Listening bool // shows a badge in every mode, and the avatar attends

	// Brightness is the share of full light, from 0 to 1. Anything below 0.02
	// counts as 0.02, so that badges stay visible: only Blank is dark.
	Brightness float64

	Card   *Card  // for CardMode
	Code   string // for CodeMode: digits, in groups
	Notice string // a sentence or two, under the clock or the avatar
	Alert  string // takes the whole screen at full brightness, in any mode

	// Photo is shown in Clock mode, behind a small clock. It must be a pointer, and must not change once it has been shown.
	Photo image.Image

	Playing string // what the speaker plays, named in a strip
	Timers  Timers // counted down there

	// Heard and Said are captions under the clock or the avatar, in the notice's place. WritePNG leaves them out.
	Heard, Said string
	WakeWord    string // named there when nothing else is

	TimeKnown  bool           // false shows --:--
	TimeOffset time.Duration  // added to the system clock
	Zone       *time.Location // nil is the local zone
	Hour12     bool
}

// MinBrightness is the least light of a screen that is not blank.
const MinBrightness = 0.02

// light is the brightness to show, or 0 for a dark screen.
func (s Scene) light() float64 {
	switch {
	case s.Alert != "":
		return 1
	case s.Mode == Blank && !s.CameraInUse && !s.Listening:
		return 0
	case s.Mode == Blank: // a caller must not be able to hide the badge
		return max(min(s.Brightness, 0.2), MinBrightness)
	case s.Brightness > MinBrightness:
		return min(s.Brightness, 1)
	}
	return MinBrightness
}

func (s Scene) showsAvatar() bool { return s.Mode == Avatar && s.Alert == "" }

func (s Scene) wallTime(now time.Time) time.Time {
	zone := s.Zone
	if zone == nil {
		zone = time.Local
	}
	return now.Add(s.TimeOffset).In(zone)
}

// gain is the factor on sRGB values that leaves the given share of the light.
func gain(light float64) float64 { return math.Pow(light, 1/2.2) }
