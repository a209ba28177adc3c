package timer

import (
	"strings"
	"time"

	"comstar/internal/protocol/tool"
)

const (
	day      = 24 * time.Hour
	furthest = 7 * day
)

// alarmTime reads a time of day, with or without a date, in now's zone.
func alarmTime(text string, now time.Time) (time.Time, error) {
	reading, dated, ok := parseReading(text)
	if !ok {
		return time.Time{}, tool.Faultf(tool.InvalidParams, "at is %.40q, which is not a time", text).
			WithHint("give the room's own time with no zone, such as 07:30, 7:30 pm or 2030-01-31 07:30")
	}
	if !dated {
		reading = reading.AddDate(now.Year(), int(now.Month())-1, now.Day()-1)
	}
	due := firstAfter(now, reading)
	if due.IsZero() && !dated {
		due = firstAfter(now, reading.Add(day))
	}
	if due.IsZero() || due.Sub(now) > furthest {
		return time.Time{}, tool.Faultf(tool.InvalidParams, "at is %.40q, which is not within the next 7 days", text).
			WithHint("it is now %s in the room", now.Format("2006-01-02 15:04"))
	}
	return due, nil
}

// parseReading gives what a clock would read, as if in UTC. With no date, it is on 1 January of the year 0.
func parseReading(text string) (reading time.Time, dated, ok bool) {
	text = strings.Join(strings.Fields(strings.ToUpper(text)), " ")
	for _, date := range []string{"", "2006-01-02 ", "2006-01-02T"} {
		for _, clock := range []string{"15:04", "15:04:05", "3:04 PM", "3:04PM", "3 PM", "3PM"} {
			if reading, err := time.Parse(date+clock, text); err == nil {
				return reading, date != "", true
			}
		}
	}
	return time.Time{}, false, false
}

// firstAfter is the first moment after now at which its zone's clocks reach the reading, or zero if they never will.
// They reach it twice as summer time ends. If they skip it as summer time begins, they pass it at that jump.
func firstAfter(now, reading time.Time) time.Time {
	zone := now.Location()
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	var moments []time.Time
	before, after := offsetAt(reading.Add(-day)), offsetAt(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if t := reading.Add(-offset); offsetAt(t) == offset {
			moments = append(moments, t)
		}
	}
	if moments == nil {
		jump, _ := reading.Add(-before).In(zone).ZoneBounds()
		moments = append(moments, jump)
	}
	for _, t := range moments {
		if t.After(now) {
			return t.In(zone)
		}
	}
	return time.Time{}
}
