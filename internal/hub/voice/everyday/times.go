package everyday

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"comstar/internal/hub/voice/grammar"
)

var (
	spanWords = regexp.MustCompile(`^(.+?) ?(second|sec|minute|min|hour|hr)s?( and a (half|quarter))?$`)
	// gluedHalf is as in "7am". packedClock is as in "730" and "7.30".
	gluedHalf   = regexp.MustCompile(`^(.*\d)([ap]m)$`)
	packedClock = regexp.MustCompile(`^(\d\d?)\.?(\d\d)$`)
	pastOrTo    = regexp.MustCompile(`^(?:a )?(.+?)(?: minutes?)? (past|after|to) (.+)$`)
)

// readSpan gives the seconds in one amount of one unit, such as "an hour and a half".
func readSpan(text string) string {
	parts := spanWords.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	amount := map[string]float64{
		"a": 1, "an": 1, "half a": 0.5, "half an": 0.5, "half": 0.5, "a half": 0.5,
		"quarter of an": 0.25, "a quarter of an": 0.25, "three quarters of an": 0.75,
	}[parts[1]]
	if number := grammar.Number(0, 999).Read(parts[1]); number != "" {
		amount, _ = strconv.ParseFloat(number, 64)
	}
	if amount == 0 {
		return ""
	}
	amount += map[string]float64{"half": 0.5, "quarter": 0.25}[parts[4]]
	unit := map[byte]float64{'s': 1, 'm': 60, 'h': 3600}[parts[2][0]]
	return strconv.Itoa(int(math.Ceil(amount * unit)))
}

// seconds is the whole length that was said, or 0.
func (r Request) seconds() (sum int) {
	for _, slot := range []string{"span", "more", "last"} {
		n, _ := r.said.Number(slot)
		sum += int(n)
	}
	return sum
}

// A reading is a time of day as it was said. Minutes are negative for "ten to".
type reading struct {
	hour, minutes int
	half          string // am or pm, if the words settle it
}

func readClock(text string) (reading, bool) {
	if parts := gluedHalf.FindStringSubmatch(text); parts != nil {
		r, ok := readClock(parts[1])
		r.half = parts[2]
		return r, ok
	}
	if parts := pastOrTo.FindStringSubmatch(text); parts != nil {
		r, isHour := readHour(parts[3])
		minutes, ok := whole(strings.NewReplacer("half", "30", "quarter", "15").Replace(parts[1]), 30)
		if r.minutes = minutes; parts[2] == "to" {
			r.minutes = -minutes
		}
		return r, isHour && ok
	}
	words := strings.Fields(packedClock.ReplaceAllString(text, "$1 $2"))
	for i := 1; i <= len(words); i++ {
		r, isHour := readHour(strings.Join(words[:i], " "))
		minutes, ok := readMinutes(strings.Join(words[i:], " "))
		if r.minutes = minutes; isHour && ok {
			return r, true
		}
	}
	return reading{}, false
}

func readHour(text string) (reading, bool) {
	switch text {
	case "noon", "midday":
		return reading{hour: 12, half: "pm"}, true
	case "midnight":
		return reading{hour: 12, half: "am"}, true
	}
	hour, ok := whole(text, 23)
	if hour > 12 {
		return reading{hour: hour, half: "pm"}, ok
	} else if hour == 0 {
		return reading{half: "am"}, ok
	}
	return reading{hour: hour}, ok
}

// readMinutes takes "oh five" and "05", but not "five": "twenty five" is no time.
func readMinutes(text string) (int, bool) {
	if slices.Contains([]string{"", "o'clock", "oclock", "o clock"}, text) {
		return 0, true
	}
	if first, digit, _ := strings.Cut(text, " "); first == "oh" || first == "o" {
		return whole(digit, 9)
	}
	minutes, ok := whole(text, 59)
	return minutes, ok && (minutes >= 10 || len(text) == 2)
}

func whole(text string, most int) (int, bool) {
	n, err := strconv.Atoi(grammar.InDigits(text))
	return n, err == nil && 0 <= n && n <= most
}

func clockSlot() grammar.Slot {
	return grammar.Slot{Read: func(text string) string {
		if _, ok := readClock(text); ok {
			return text
		}
		return ""
	}}
}

func halfSlot() grammar.Slot {
	halves := map[string]string{
		"am": "am", "a m": "am", "in the morning": "am", "this morning": "am",
		"pm": "pm", "p m": "pm", "in the afternoon": "pm", "this afternoon": "pm", "in the evening": "pm", "this evening": "pm",
	}
	return grammar.Slot{Read: func(text string) string { return halves[text] }}
}

// alarmAt gives the time that was said, as timer_set takes it. It fails if the words contradict each other.
func (r Request) alarmAt() (string, bool) {
	said, _ := readClock(r.said["clock"])
	half, day := said.half, r.said["day"]
	for _, other := range []string{r.said["half"], strings.NewReplacer("tomorrow", "", "morning", "am", " ", "").Replace(day)} {
		if half != "" && other != "" && other != half {
			return "", false
		} else if other != "" {
			half = other
		}
	}
	am := time.Duration(said.hour%12)*time.Hour + time.Duration(said.minutes)*time.Minute
	morning := said.hour >= 5 && said.hour <= 11
	now := time.Duration(r.Now.Hour())*time.Hour + time.Duration(r.Now.Minute())*time.Minute
	var pm bool
	switch {
	case half != "":
		pm = half == "pm"
	case day != "":
		pm = !morning
	case r.said["waking"] == "" || !morning:
		next := (am + 12*time.Hour) % (12 * time.Hour)
		pm, am = next <= now && now < next+12*time.Hour, next
	}
	at := time.Date(r.Now.Year(), r.Now.Month(), r.Now.Day()+1, 0, 0, 0, 0, time.UTC).Add(am)
	if pm {
		at = at.Add(12 * time.Hour)
	}
	if day == "" || r.Now.Hour() < 4 { // in the small hours, tomorrow is after sleeping
		return at.Format("15:04"), true
	}
	return at.Format("2006-01-02 15:04"), true
}

// spanInWords leaves out the seconds of an hour or more.
func spanInWords(seconds int) string {
	if seconds >= 3600 {
		seconds = (seconds + 30) / 60 * 60
	}
	var parts []string
	for i, n := range []int{seconds / 3600, seconds / 60 % 60, seconds % 60} {
		if n > 0 {
			parts = append(parts, counted(n, []string{"hour", "minute", "second"}[i]))
		}
	}
	return strings.Join(parts, " and ")
}

func counted(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// dueInWords is as in "7:30 AM tomorrow".
func dueInWords(text string, now time.Time) string {
	due, _ := time.Parse(time.RFC3339, text)
	words := strings.Replace(due.Format("3:04 PM"), ":00", "", 1)
	switch now = now.In(due.Location()); due.YearDay() {
	case now.YearDay():
		return words
	case now.AddDate(0, 0, 1).YearDay():
		return words + " tomorrow"
	}
	return words + " on " + due.Weekday().String()
}

// meansTime reports whether the time that was said could be this one, which is in RFC 3339.
func (r Request) meansTime(text string) bool {
	due, _ := time.Parse(time.RFC3339, text)
	said, _ := readClock(r.said["clock"])
	minutes, cycle := said.hour%12*60+said.minutes, 24*60
	switch cmp.Or(said.half, r.said["half"]) {
	case "":
		cycle = 12 * 60
	case "pm":
		minutes += 12 * 60
	}
	return (due.Hour()*60+due.Minute()-minutes)%cycle == 0
}
