package routine

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTriggersAsPeopleWriteThem(t *testing.T) {
	for keys, want := range map[string]string{
		"at: 7:30":                               "at 07:30 every day",
		"at: ' 7:30 P.M.', days: Weekdays":       "at 19:30 on weekdays",
		"at: \"7:30\\u202fPM\"":                  "at 19:30 every day",
		"at: [12 pm, 12am, '00:00', 06:00:30]":   "at 00:00, 06:00:30, 12:00 every day",
		"at: 7:30, days: [Tues, THURSDAYS, sun]": "at 07:30 on Tue, Thu, Sun",
		"at: 7:30, days: fri - mon":              "at 07:30 on Mon, Fri, Sat, Sun",
		"at: 7:30, days: [weekends, mon-fri]":    "at 07:30 every day",
		"On: Person Arrived, only: [Ada, sam]":   "on person_arrived for ada, sam",
	} {
		routines, report := read("r: {user: ada, room: hall, tool: feed, " + keys + "}")
		if err := report.Err(); err != nil || routines[0].trigger() != want {
			t.Errorf("%s is %q, %v", keys, routines[0].trigger(), err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const timed, event = "r: {user: ada, tool: feed, at: 7:30, ", "r: {user: ada, tool: feed, room: hall, "
	for text, want := range map[string]string{
		event + "}":                                "needs one trigger",
		event + "at: 7:30, on: sleep}":             "needs one trigger",
		event + "at: 730}":                         "not a time of day",
		event + "at: 7.30}":                        "not a time of day",
		event + "at: 24:00}":                       "not a time of day",
		event + "at: 13pm}":                        "not a time of day",
		event + "at: }":                            "from 1 to 24 times",
		event + "on: utterance}":                   "on takes one of",
		event + "on: sleep, days: mon}":            "days goes with `at`",
		event + "on: sleep, only: ada}":            "only goes with timer_rang",
		event + "on: button, only: []}":            "one or more names",
		event + "on: sleep, cooldown: 999ms}":      "at least 1s",
		event + "on: sleep, rooms: kitchen}":       "add hall",
		timed + "days: t}":                         "not a day",
		timed + "days: []}":                        "one or more days",
		timed + "rooms: []}":                       "one or more rooms",
		timed + "cooldown: 1m}":                    "cooldown goes with `on`",
		timed + "room: all}":                       "reserved",
		timed + "prompt: Hi}":                      "needs one action",
		timed + "arguments: {a: '{detail}'}}":      "have a {detail}",
		timed + "arguments: {text: {user}}}":       "in quotes",
		timed + "arguments: {text: }}":             "takes a value",
		timed + "arguments: {idempotency_key: a}}": "a key of its own",
		timed + "}, R: {}":                         "here twice",
		"r: {on: timer_rang, room: hall, user: ada, tool: timer_set}":                           "would fire it again",
		"r: {on: timer_rang, room: hall, user: ada, tool: show, arguments: {text: '{detail}'}}": "have a {detail}",
		"good morning: {}":                        "cannot name a routine",
		"r: {at: 7:30, tool: feed}":               "needs a user",
		"r: {at: 7:30, user: ada, prompt: Hi}":    "needs a room",
		"r: {at: 7:30, user: ada, skill: lights}": "there is no skill",
	} {
		if _, report := read(text); !strings.Contains(fmt.Sprint(report.Err()), want) {
			t.Errorf("%s gives %v", text, report.Err())
		}
	}
}

func TestLimits(t *testing.T) {
	each := func(n int, format string) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, ", ")
	}
	for limit, text := range map[int]func(int) string{
		maxRoutines: func(n int) string { return each(n, "r%d: {at: 7:30, user: ada, tool: feed}") },
		maxTimes:    func(n int) string { return "r: {user: ada, tool: feed, at: [" + each(n, "7:%02d") + "]}" },
		maxPrompt: func(n int) string {
			return "r: {user: ada, room: hall, at: 7:30, prompt: " + strings.Repeat("a", n) + "}"
		},
	} {
		_, at := read(text(limit))
		_, over := read(text(limit + 1))
		if at.Err() != nil || !strings.Contains(fmt.Sprint(over.Err()), fmt.Sprint(limit)) {
			t.Errorf("at %d: %v; over it: %v", limit, at.Err(), over.Err())
		}
	}
}

func FuzzWhatLoadsComesDueWithinAWeek(f *testing.F) {
	f.Add("7:30 pm", "fri-mon")
	f.Add("[00:00, 23:59:59]", "[weekends, tues]")
	f.Fuzz(func(t *testing.T, at, days string) {
		routines, report := read("r: {user: ada, tool: feed, at: " + at + ", days: " + days + "}")
		if report.Err() != nil || len(routines) == 0 {
			return
		}
		now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
		for s := range routines[0].schedule.after(now, time.UTC) {
			if s.due.Sub(now) > 7*day {
				t.Errorf("%s is next due at %v", routines[0], s.due)
			}
			break
		}
	})
}
