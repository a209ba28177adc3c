package room

import (
	"cmp"
	"strings"
	"time"

	"comstar/internal/platform/yamlfile"
)

// QuietHours is the part of each day when the room is to be left in peace.
type QuietHours struct {
	At         yamlfile.At
	From       string  `yaml:"from"`
	To         string  `yaml:"to"`
	Brightness float64 `yaml:"brightness"`
	Volume     float64 `yaml:"volume"`

	from, to int // minutes after midnight; equal when there are none
}

// Check reports the mistakes in the section.
func (q *QuietHours) Check() {
	if q.Brightness <= 0 || q.Brightness > 1 {
		q.At.Errorf("brightness", "brightness takes a number above 0, up to 1")
	}
	if q.Volume < 0 || q.Volume > 1 {
		q.At.Errorf("volume", "volume takes a share of the usual level, from 0 to 1")
	}
	if q.From == "" && q.To == "" {
		return
	}
	minutes := func(key, text string) int {
		clock, err := time.Parse("15:04", strings.TrimSpace(text))
		if err != nil {
			q.At.Errorf(key, "%s takes a time on the 24-hour clock, such as 22:30", key)
		}
		return clock.Hour()*60 + clock.Minute()
	}
	q.from, q.to = minutes("from", q.From), minutes("to", q.To)
}

// SetSpan takes the minutes after midnight at which they begin and end. Equal ones mean none.
func (q *QuietHours) SetSpan(from, to int) { q.from, q.to = from, to }

// Span is the reverse of SetSpan.
func (q QuietHours) Span() (from, to int) { return q.from, q.to }

// IsQuiet reports whether it is quiet hours now.
func (s State) IsQuiet() bool {
	const day = 24 * 60
	q := s.Quiet
	offset, zone, known := s.Clock.Read(s.Zone)
	local := time.Now().Add(offset).In(cmp.Or(zone, time.Local))
	return known && (local.Hour()*60+local.Minute()-q.from+day)%day < (q.to-q.from+day)%day
}
