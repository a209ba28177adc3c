package timer

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const maxTimers, maxName = 12, 40

// SetTimer returns once the timer is stored and on the screen. It runs even if the disk refuses it, with a warning.
func (k *Keeper) SetTimer(request terminal.TimerRequest) (set terminal.TimerSet, err error) {
	k.update(func(now moment) { set.Timer, err = k.add(request, now) })
	if err != nil {
		return set, err
	}
	var warnings []string
	if k.save() != nil {
		warnings = append(warnings, "The terminal's disk is full or broken, so a restart would lose it.")
	}
	if !k.Audio.Status().Speaker.OK {
		warnings = append(warnings, "The speaker is not working, so it may make no sound.")
	}
	_ = k.Room.Draw() // a timer needs no screen
	set.OK, set.Warning = true, strings.Join(warnings, " ")
	return set, nil
}

func (k *Keeper) add(request terminal.TimerRequest, now moment) (terminal.Timer, error) {
	t, err := newTimer(request, now)
	if err != nil {
		return terminal.Timer{}, err
	}
	if len(k.timers) >= maxTimers {
		i := slices.IndexFunc(k.timers, over)
		if i < 0 {
			return terminal.Timer{}, tool.Faultf(tool.InvalidParams, "the room already has %d timers and alarms", maxTimers).
				WithHint("cancel one first")
		}
		k.timers = slices.Delete(k.timers, i, i+1)
	}
	k.lastID++
	t.ID = k.lastID
	t.advance(now)
	k.timers = append(k.timers, t)
	return t.describe(now), nil
}

func over(t timer) bool { return t.State == terminal.StateMissed || t.State == terminal.StateStopped }

func newTimer(request terminal.TimerRequest, now moment) (t timer, err error) {
	t = timer{Name: tidy(request.Name), Seconds: request.Seconds, State: terminal.StateRunning}
	switch {
	case utf8.RuneCountInString(t.Name) > maxName:
		return t, tool.Faultf(tool.InvalidParams, "name is longer than %d characters", maxName).WithHint("shorten it")
	case (request.Seconds > 0) == (request.At != ""):
		return t, tool.Faultf(tool.InvalidParams, "timer_set takes exactly one of seconds and at").
			WithHint("give seconds=600 for ten minutes from now, or at=07:30 for a time of day")
	case request.Seconds > 0:
		t.deadline = now.mono.Add(time.Duration(request.Seconds) * time.Second)
		return t, nil
	case now.wall.IsZero():
		return t, tool.Faultf(tool.Unavailable, "the terminal does not know the time yet").WithHint("try again in a few seconds")
	}
	t.Due, err = alarmTime(request.At, now.wall)
	t.deadline = now.mono.Add(t.Due.Sub(now.wall))
	return t, err
}

// tidy makes one line of a name.
func tidy(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// ListTimers is never nil.
func (k *Keeper) ListTimers() []terminal.Timer {
	var now moment
	listed := []terminal.Timer{}
	for _, t := range k.update(func(m moment) { now = m }) {
		listed = append(listed, t.describe(now))
	}
	return listed
}

// CancelTimers fails if an id or a name matches none.
func (k *Keeper) CancelTimers(choice terminal.TimerChoice) (terminal.TimersCancelled, error) {
	chosen, err := chooser(choice)
	if err != nil {
		return terminal.TimersCancelled{}, err
	}
	result := terminal.TimersCancelled{OK: true, Cancelled: []terminal.Timer{}}
	left := k.update(func(now moment) {
		for _, t := range k.timers {
			if chosen(t) {
				result.Cancelled = append(result.Cancelled, t.describe(now))
			}
		}
		k.timers = slices.DeleteFunc(k.timers, chosen)
	})
	if len(result.Cancelled) == 0 && (choice.ID != 0 || choice.Name != "") {
		return result, tool.Faultf(tool.InvalidParams, "the room has no such timer").WithHint("it has %s", names(left))
	}
	if k.save() != nil {
		result.Warning = "The terminal's disk is full or broken, so a restart may bring it back."
	}
	_ = k.Room.Draw()
	return result, nil
}

func chooser(choice terminal.TimerChoice) (func(timer) bool, error) {
	switch name := tidy(choice.Name); choice {
	case terminal.TimerChoice{}:
		return func(t timer) bool { return t.State != terminal.StateRunning }, nil
	case terminal.TimerChoice{All: true}:
		return func(timer) bool { return true }, nil
	case terminal.TimerChoice{ID: choice.ID}:
		return func(t timer) bool { return t.ID == choice.ID }, nil
	case terminal.TimerChoice{Name: choice.Name}:
		return func(t timer) bool { return name != "" && strings.EqualFold(t.Name, name) }, nil
	}
	return nil, tool.Faultf(tool.InvalidParams, "timer_cancel takes only one of id, name and all").WithHint("leave the others out")
}

func names(timers []timer) string {
	if len(timers) == 0 {
		return "none"
	}
	var all []string
	for _, t := range timers {
		all = append(all, fmt.Sprintf("id %d named %q", t.ID, t.Name))
	}
	return strings.Join(all, ", ")
}
