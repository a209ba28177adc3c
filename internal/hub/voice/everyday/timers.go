package everyday

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"comstar/internal/hub/voice/grammar"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	snoozeSeconds = 9 * 60
	longestTimer  = 7 * 24 * 3600 // seconds

	// notInLabels would make a timer's name of a verb, as in "pause timer for five minutes".
	notInLabels = "timer timers alarm alarms new another set start cancel stop delete remove clear end kill pause resume extend add " +
		"reset restart change snooze check show what what's whats why how who did do does you i me next last"
)

func timerRules() grammar.Rules {
	return grammar.Rules{
		"length": "{span} [[and] {more} [[and] {last}]]",
		"start":  "(set|start|create|make|put on|set up|give me|i need) [me] [a|an|the|another|a new]",
		"called": "(called|named|for|for the|for my) {label}",
		"when":   "{day} [at] {clock} [{half}] | {clock} [{half}] [{day}]",
		"cancel": "cancel | delete | remove | clear",
		"which":  "[the|my] ([<length>|{label}] {timer} [for <length>|<called>] | [{clock} [{half}]|{label}] {alarm} [for {clock} [{half}]])",
	}
}

func timerSlots() grammar.Slots {
	span := grammar.Slot{Read: readSpan}
	return grammar.Slots{
		"span": span, "more": span, "last": span, "clock": clockSlot(), "half": halfSlot(),
		"day":   grammar.OneOf("tomorrow", "tomorrow morning"),
		"timer": grammar.OneOf("timer"), "alarm": grammar.OneOf("alarm", "alarm clock"),
		"kinds": grammar.OneOf("timers", "alarms"),
		"label": {Read: func(text string) string {
			if slices.ContainsFunc(strings.Fields(text), func(word string) bool { return slices.Contains(strings.Fields(notInLabels), word) }) {
				return ""
			}
			return asName(text)
		}},
		// These only tell a recogniser what to expect.
		"count": grammar.Number(1, 90), "hour": grammar.Number(1, 12),
	}
}

func timerIntents() []intent {
	return []intent{
		{do: setTimer, patterns: []string{
			"<start> ([{label}] timer [for|of|to] <length>|<length> [{label}] timer) [<called>]",
			"<start> timer <called> for <length>",
			"(<start> alarm (for|in)|wake (me|us) [up] in) <length> [from]", // Words drops the "now"
			"count down [from|for] <length>",
		}},
		{do: setTimer, terse: true, patterns: []string{"[a] ([{label}] timer [for] <length>|<length> [{label}] timer)"}},
		{do: setAlarm, implies: grammar.Values{"waking": "yes"}, patterns: []string{"wake (me|us) [up] (at <when>|{day} at {clock} [{half}])"}},
		{do: setAlarm, patterns: []string{"(set [me] [a|an|the|my|another] alarm [clock]|alarm) (for|at) <when> [(called|named) {label}]"}},
		{do: askLength, patterns: []string{"<start> [{label}] timer"}},
		{do: snooze, final: true, patterns: []string{"snooze [[the] (alarm|timer)] [[for] <length>]"}},
		{do: silenceAlarm, final: true, patterns: []string{"((stop|turn off|switch off|silence) [the|my] alarm|turn [the|my] alarm off)"}},
		{do: cancelTimers, patterns: []string{
			"<cancel> <which>",
			"(stop|end|turn off) [the|my] [<length>|{label}] {timer}",
			"(<cancel>|stop) [all|all of|both] [the|my] {kinds}",
		}},
		{do: tellTimers, patterns: []string{
			"how (long|much time|much longer|much) [is|is there|do i have] (left|remaining) [(on|for) <which>]",
			"how (long|much time|much longer) [is] (on|for|until) <which>",
			"(how much longer|[the] time left)",
			"(<whatis> left on|check|when is|what time is) <which> [set for]",
			"(what|which) {kinds} (are set|are running|are there|do i have)",
			"(list|check|what are|do i have any|are there any) [the|my] {kinds} [set|running]",
		}},
	}
}

func askLength(context.Context, Request) (string, error) {
	return "", refuse("Say how long, as in: set a timer for ten minutes.")
}

func setTimer(ctx context.Context, r Request) (string, error) {
	return r.startTimer(ctx, tool.Values{"seconds": r.seconds()}, r.said["label"])
}

func setAlarm(ctx context.Context, r Request) (string, error) {
	at, ok := r.alarmAt()
	if !ok {
		return "", refuse("Sorry, I could not tell what time you meant.")
	}
	return r.startTimer(ctx, tool.Values{"at": at}, r.said["label"])
}

func (r Request) startTimer(ctx context.Context, arguments tool.Values, name string) (string, error) {
	if r.seconds() > longestTimer {
		return "", refuse("Sorry, a timer runs for a week at most.")
	}
	if name != "" {
		arguments["name"] = name
	}
	set, err := call[terminal.TimerSet](ctx, r, terminal.ID, "timer_set", arguments)
	if rejected(err) {
		return "", refuse("Sorry, a room holds twelve timers, with short names, up to a week ahead.")
	} else if err != nil {
		return "", err
	}
	what := "timer set for " + spanInWords(set.Seconds)
	if set.Seconds == 0 {
		what = "alarm set for " + dueInWords(set.Due, r.Now)
	}
	return strings.TrimSpace(sentence(set.Name+" "+what) + " " + set.Warning), nil
}

func sentence(text string) string {
	letters := []rune(strings.TrimSpace(text))
	return strings.ToUpper(string(letters[0])) + string(letters[1:]) + "."
}

// timers lists the room's timers that fit what was said.
func (r Request) timers(ctx context.Context) ([]terminal.Timer, error) {
	list, err := call[terminal.TimerList](ctx, r, terminal.ID, "timer_list", tool.Values{})
	return slices.DeleteFunc(list.Timers, func(t terminal.Timer) bool { return !r.means(t) }), err
}

// kind is "timer" or "alarm", or empty if neither was said.
func (r Request) kind() string {
	return strings.TrimSuffix(strings.TrimSuffix(cmp.Or(r.said["timer"], r.said["alarm"], r.said["kinds"]), "s"), " clock")
}

func (r Request) means(t terminal.Timer) bool {
	switch label := r.said["label"]; {
	case r.kind() != "" && (r.kind() == "alarm") != (t.Seconds == 0):
		return false
	case label != "" && !strings.EqualFold(strings.TrimSuffix(label, "s"), strings.TrimSuffix(t.Name, "s")):
		return false
	case r.said["clock"] != "":
		return r.meansTime(t.Due)
	}
	return r.kind() == "" || r.seconds() == 0 || r.seconds() == t.Seconds
}

// rang reports whether a timer rings, or did until just now: the wake word has usually ended it.
func rang(t terminal.Timer) bool {
	return t.State == terminal.StateRinging || t.State == terminal.StateStopped
}

func (r Request) noSuchTimer() error {
	if r.said["label"] != "" || r.said["clock"] != "" || r.seconds() != 0 {
		return refuse("There is no such %s.", r.kind())
	}
	return refuse("No %s is set.", cmp.Or(r.kind(), "timer"))
}

func (r Request) title(t terminal.Timer) string {
	switch {
	case t.Seconds == 0:
		return strings.TrimSpace("the "+t.Name) + " alarm for " + dueInWords(t.Due, r.Now)
	case t.Name != "":
		return "the " + t.Name + " timer"
	}
	return "the " + strings.NewReplacer("s and ", " ", " and ", " ").Replace(strings.TrimSuffix(spanInWords(t.Seconds), "s")) + " timer"
}

// cancelTimers never guesses among running ones.
func cancelTimers(ctx context.Context, r Request) (string, error) {
	timers, err := r.timers(ctx)
	if err != nil {
		return "", err
	}
	if r.said["kinds"] == "" {
		timers = likeliest(timers)
	}
	var titles []string
	for _, t := range timers {
		titles = append(titles, r.title(t))
	}
	switch {
	case len(timers) == 0:
		return "", r.noSuchTimer()
	case len(timers) > 1 && r.said["kinds"] == "" && timers[0].State == terminal.StateRunning:
		return "", refuse("There are %s. Name one, or say: cancel all %ss.", strings.Join(titles, " and "), r.kind())
	}
	var warning string
	for _, t := range timers {
		result, err := call[terminal.TimersCancelled](ctx, r, terminal.ID, "timer_cancel", tool.Values{"id": t.ID})
		if err != nil {
			return "", err
		}
		warning = result.Warning
	}
	if len(timers) > 1 {
		titles[0] = counted(len(timers), r.kind())
	}
	return strings.TrimSpace(fmt.Sprintf("Cancelled %s. %s", titles[0], warning)), nil
}

// likeliest keeps those that rang, or else those that run, or else the missed ones. The list is in that order.
func likeliest(timers []terminal.Timer) []terminal.Timer {
	return slices.DeleteFunc(slices.Clone(timers), func(t terminal.Timer) bool {
		return t.State != timers[0].State && (!rang(t) || !rang(timers[0]))
	})
}

// endRinging also clears the missed timers. It returns all that it ended.
func (r Request) endRinging(ctx context.Context) ([]terminal.Timer, error) {
	timers, err := r.timers(ctx)
	if err != nil || !slices.ContainsFunc(timers, func(t terminal.Timer) bool { return t.State != terminal.StateRunning }) {
		return nil, err
	}
	result, err := call[terminal.TimersCancelled](ctx, r, terminal.ID, "timer_cancel", tool.Values{})
	return result.Cancelled, err
}

// silenceAlarm leaves tomorrow's alarm alone, since the speaker may mean the burglar alarm.
func silenceAlarm(ctx context.Context, r Request) (string, error) {
	ended, err := r.endRinging(ctx)
	if err == nil && len(ended) == 0 {
		return "", refuse("No alarm clock is ringing.")
	}
	return "Okay.", err
}

func snooze(ctx context.Context, r Request) (string, error) {
	timers, err := r.timers(ctx)
	if err != nil {
		return "", err
	} else if len(timers) == 0 || !rang(timers[0]) {
		return "", refuse("Nothing is ringing.")
	}
	reply, err := r.startTimer(ctx, tool.Values{"seconds": cmp.Or(r.seconds(), snoozeSeconds)}, cmp.Or(timers[0].Name, "snooze"))
	if err == nil {
		_, err = r.endRinging(ctx)
	}
	return reply, err
}

func tellTimers(ctx context.Context, r Request) (string, error) {
	timers, err := r.timers(ctx)
	if err != nil {
		return "", err
	} else if len(timers) == 0 {
		return "", r.noSuchTimer()
	}
	isAlarm := func(t terminal.Timer) bool { return t.Seconds == 0 }
	if countdowns := slices.DeleteFunc(slices.Clone(timers), isAlarm); len(countdowns) > 0 {
		timers = countdowns // "how long is left" is not about tomorrow's alarm
	}
	var sentences []string
	for _, t := range timers {
		state := " has " + spanInWords(t.Left) + " left"
		switch {
		case t.State == terminal.StateMissed:
			state = " was missed"
		case rang(t):
			state = " is done"
		case isAlarm(t):
			state = " rings in " + spanInWords(t.Left)
		}
		sentences = append(sentences, sentence(r.title(t)+state))
		if t.Note != "" {
			sentences = append(sentences, sentence(t.Note))
		}
	}
	return strings.Join(sentences, " "), nil
}
