package everyday

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// These utterances are model-written and model-labelled, like those in testdata/utterances.txt.
func TestRequestsAboutTheTimersThatAreSet(t *testing.T) {
	timer := func(id int, name, state string, seconds, left int) terminal.Timer {
		return terminal.Timer{ID: id, Name: name, State: state, Seconds: seconds, Left: left, Due: "2027-06-23T07:30:00+09:00"}
	}
	pasta, plain := timer(1, "Pasta", "running", 600, 61), timer(2, "", "running", 5400, 3600)
	alarm, done, missed := timer(3, "", "running", 0, 59100), timer(4, "eggs", "stopped", 300, 0), timer(5, "", "missed", 0, 0)
	missed.Note, missed.Due = "Came due while the terminal was off", "2027-06-22T06:00:00+09:00"
	type set = []terminal.Timer
	for _, c := range []struct {
		timers               set
		text, changes, reply string
	}{
		{set{pasta, alarm}, "How long is left?", "", "The Pasta timer has 1 minute and 1 second left."},
		{set{pasta, plain}, "how long on the ninety minute timer", "", "The 1 hour 30 minute timer has 1 hour left."},
		{set{pasta, alarm}, "what alarms are set", "", "The alarm for 7:30 AM tomorrow rings in 16 hours and 25 minutes."},
		{set{missed}, "when is my alarm", "", "The alarm for 6 AM was missed. Came due while the terminal was off."},
		{set{pasta, alarm}, "cancel the timer", `cancel{"id":1}`, "Cancelled the Pasta timer."},
		{set{pasta, plain}, "cancel the pasta timer", `cancel{"id":1}`, "Cancelled the Pasta timer."},
		{set{pasta, plain}, "cancel the timer for ten minutes", `cancel{"id":1}`, "Cancelled the Pasta timer."},
		{set{pasta, plain}, "cancel the rice timer", "", "There is no such timer."},
		{set{pasta, plain}, "stop the timer", "", "There are the Pasta timer and the 1 hour 30 minute timer. Name one, or say: cancel all timers."},
		{set{pasta, plain, alarm}, "cancel all timers", `cancel{"id":1}cancel{"id":2}`, "Cancelled 2 timers."},
		{set{done, pasta}, "stop the timer", `cancel{"id":4}`, "Cancelled the eggs timer."},
		{set{done, pasta}, "cancel the egg timer", `cancel{"id":4}`, "Cancelled the eggs timer."},
		{set{alarm, missed}, "cancel my alarm", `cancel{"id":3}`, "Cancelled the alarm for 7:30 AM tomorrow."},
		{set{alarm}, "delete the 7:30 alarm", `cancel{"id":3}`, "Cancelled the alarm for 7:30 AM tomorrow."},
		{set{alarm}, "delete the alarm for 7:30 pm", "", "There is no such alarm."},
		{set{alarm}, "turn off the alarm", "", "No alarm clock is ringing."},
		{set{done, alarm}, "turn off the alarm", "cancel{}", "Okay."},
		{set{done, pasta}, "stop", "cancel{}", "Okay."},
		{set{pasta}, "stop", "", "Okay."},
		{set{done}, "snooze", `set{"name":"eggs","seconds":540}cancel{}`, "Eggs timer set for 9 minutes."},
		{set{alarm}, "snooze for five minutes", "", "Nothing is ringing."},
		{nil, "wake me at 7:30", `set{"at":"07:30"}`, "Alarm set for 7:30 AM tomorrow."},
	} {
		var changes string
		setting := newHouse(t).setting()
		setting.Call = func(_ context.Context, _, method string, arguments tool.Values) (tool.Result, error) {
			data, _ := json.Marshal(arguments)
			answer := terminal.TimerSet{Timer: terminal.Timer{Due: alarm.Due}}
			_ = json.Unmarshal(data, &answer)
			switch method {
			case "timer_list":
				return tool.Success(terminal.TimerList{Timers: c.timers}), nil
			case "timer_set":
				changes += fmt.Sprintf("set%s", data)
				return tool.Success(answer), nil
			case "timer_cancel":
				changes += fmt.Sprintf("cancel%s", data)
			}
			return tool.Success(terminal.TimersCancelled{Cancelled: slices.Clone(c.timers)}), nil
		}
		request, understood := Understand(c.text, setting)
		if !understood {
			t.Errorf("%q is not understood", c.text)
			continue
		}
		reply, err := request.Do(t.Context())
		if err != nil {
			reply = err.Error()
		}
		if reply != c.reply || changes != c.changes {
			t.Errorf("%q did %s and said %q, want %s and %q", c.text, changes, reply, c.changes, c.reply)
		}
	}
}

func TestInTheSmallHoursTomorrowIsToday(t *testing.T) {
	h := newHouse(t)
	setting := h.setting()
	setting.Now = setting.Now.Add(10 * time.Hour)
	request, _ := Understand("wake me at seven tomorrow", setting)
	if _, err := request.Do(t.Context()); err != nil || !strings.HasSuffix(h.changes[0], " at=07:00") {
		t.Errorf("it did %q: %v", h.changes, err)
	}
}
