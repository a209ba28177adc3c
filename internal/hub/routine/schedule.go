package routine

import (
	"iter"
	"slices"
	"strings"
	"time"

	"comstar/internal/platform/yamlfile"
)

const (
	maxTimes = 24 // of day, in one routine
	day      = 24 * time.Hour
)

// A schedule is some times of day, on some days of the week.
type schedule struct {
	times []time.Duration // on the clock's face, ascending
	days  weekdays
}

// weekdays has a bit for each time.Weekday.
type weekdays uint8

const (
	weekend  weekdays = 1<<time.Saturday | 1<<time.Sunday
	everyDay weekdays = 1<<7 - 1
	workdays          = everyDay &^ weekend
)

func (w weekdays) has(d time.Weekday) bool { return w&(1<<d) != 0 }

func readSchedule(at yamlfile.At, times, days []string) (s schedule) {
	if len(times) == 0 || len(times) > maxTimes {
		at.Errorf("at", "at takes from 1 to %d times of day, such as 07:30", maxTimes)
	}
	for _, text := range times {
		clock, ok := parseTime(text)
		if !ok {
			at.Errorf("at", "%.64q is not a time of day; write it like 07:30, 19:30 or 7:30 pm", text)
		}
		s.times = append(s.times, clock)
	}
	slices.Sort(s.times)
	s.times = slices.Compact(s.times)
	if !at.Has("days") {
		s.days = everyDay
	} else if len(days) == 0 {
		at.Errorf("days", "days takes one or more days; for every day, remove it")
	}
	for _, text := range days {
		some := parseDays(word(text))
		if some == 0 {
			at.Errorf("days", "%.64q is not a day; write it like mon, monday, mon-thu, weekdays or weekends", text)
		}
		s.days |= some
	}
	return s
}

func parseTime(text string) (time.Duration, bool) {
	text = strings.Join(strings.Fields(strings.ReplaceAll(word(text), ".m.", "m")), "")
	for _, layout := range []string{"15:04", "15:04:05", "3:04pm", "3pm"} {
		if t, err := time.Parse(layout, text); err == nil && t.Nanosecond() == 0 {
			return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), true
		}
	}
	return 0, false
}

// parseDays returns no days for text that names none.
func parseDays(text string) (days weekdays) {
	switch text {
	case "weekdays", "weekday":
		return workdays
	case "weekends", "weekend":
		return weekend
	case "daily", "every day":
		return everyDay
	}
	from, to, isRange := strings.Cut(strings.ReplaceAll(text, "–", "-"), "-")
	if !isRange {
		to = from
	}
	first, last := parseDay(from), parseDay(to)
	if first < 0 || last < 0 {
		return 0
	}
	for d := first; d != last; d = (d + 1) % 7 {
		days |= 1 << d
	}
	return days | 1<<last
}

// parseDay returns -1 for text that is no day.
func parseDay(text string) time.Weekday {
	text = strings.TrimSpace(text)
	for d := range time.Weekday(7) {
		if len(text) >= 3 && strings.HasPrefix(word(d.String())+"s", text) {
			return d
		}
	}
	return -1
}

func (s schedule) String() string {
	var times, days []string
	for _, clock := range s.times {
		times = append(times, strings.TrimSuffix(time.Time{}.Add(clock).Format(time.TimeOnly), ":00"))
	}
	for i := range time.Weekday(7) {
		if d := (i + time.Monday) % 7; s.days.has(d) {
			days = append(days, d.String()[:3])
		}
	}
	text := "at " + strings.Join(times, ", ")
	switch s.days {
	case everyDay:
		return text + " every day"
	case workdays:
		return text + " on weekdays"
	}
	return text + " on " + strings.Join(days, ", ")
}

// A slot is one time that a schedule comes due.
type slot struct {
	id  string // its date and time on the room's clock, which a change of zone or summer time leaves alone
	due time.Time
}

// after yields the slots that are due later than t, without end.
func (s schedule) after(t time.Time, zone *time.Location) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		// Yesterday's last slot is due today if the clocks skipped it.
		for date := face(t, zone).Truncate(day).Add(-day); ; date = date.Add(day) {
			if !s.days.has(date.Weekday()) {
				continue
			}
			for _, clock := range s.times {
				shown := date.Add(clock)
				if due := firstShowing(shown, zone); due.After(t) && !yield(slot{shown.Format("2006-01-02T15:04:05"), due}) {
					return
				}
			}
		}
	}
}

// face is what the zone's clocks show at t, as a time in UTC.
func face(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstShowing is when the zone's clocks first show this face or, if they skip it, when they do so. time.Date promises neither.
func firstShowing(shown time.Time, zone *time.Location) time.Time {
	var t time.Time
	for _, near := range []time.Time{shown.Add(-day), shown.Add(day)} { // the offsets before and after any change
		t = shown.Add(-face(near, zone).Sub(near)).In(zone)
		if face(t, zone).Equal(shown) {
			return t
		}
	}
	_, change := t.ZoneBounds()
	return change
}
