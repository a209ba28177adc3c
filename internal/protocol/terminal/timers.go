package terminal

import (
	"context"

	"comstar/internal/protocol/tool"
)

// The events of timers. Detail is the timer's name, if it has one.
const (
	TimerRang   = "timer_rang"
	TimerMissed = "timer_missed"
)

// The states of a [Timer].
const (
	StateRunning = "running"
	StateRinging = "ringing"
	// StateStopped lasts a little while after someone has ended the ringing, so that "stop the timer" takes no other.
	StateStopped = "stopped"
	StateMissed  = "missed"
)

// Timers is the part of a [Room] that is in package timer.
type Timers interface {
	SetTimer(TimerRequest) (TimerSet, error)
	ListTimers() []Timer
	CancelTimers(TimerChoice) (TimersCancelled, error)
}

// A Timer counts down some Seconds. Without them it is an alarm, for a time of day.
type Timer struct {
	ID      int    `json:"id"`
	Name    string `json:"name,omitempty"`
	State   string `json:"state" enum:"running,ringing,stopped,missed"`
	Seconds int    `json:"seconds,omitempty" help:"Its whole length. An alarm has none."`
	Left    int    `json:"seconds_left"`
	Due     string `json:"due,omitempty" help:"RFC 3339, in the room's time."`
	Note    string `json:"note,omitempty" help:"Why it is late, missed or uncertain."`
}

// A TimerRequest has either Seconds or At.
type TimerRequest struct {
	Seconds int    `json:"seconds,omitempty" range:"1,604800" help:"For a timer: how long from now."`
	At      string `json:"at,omitempty" help:"For an alarm: the room's time as 19:30 (the next one), or as 2030-01-31 19:30 within 7 days."`
	Name    string `json:"name,omitempty" help:"Shown on the screen, such as pasta. Up to 40 characters."`
}

// TimerSet answers a TimerRequest.
type TimerSet struct {
	OK bool `json:"ok"`
	Timer
	Warning string `json:"warning,omitempty" help:"Pass it on to the user."`
}

// A TimerChoice has at most one field. With none, it chooses the timers that are no longer running.
type TimerChoice struct {
	ID   int    `json:"id,omitempty" range:"1,1000000000"`
	Name string `json:"name,omitempty" help:"Cancels every one of this name."`
	All  bool   `json:"all,omitempty"`
}

// TimersCancelled lists them as they were.
type TimersCancelled struct {
	OK        bool    `json:"ok"`
	Cancelled []Timer `json:"cancelled"`
	Warning   string  `json:"warning,omitempty" help:"Pass it on to the user."`
}

// TimerList has those that ring first, and then the soonest.
type TimerList struct {
	Timers []Timer `json:"timers"`
}

var (
	timerSet = define("timer_set", tool.Traits{Lapses: true},
		"Start a timer (give seconds) or set an alarm clock (give at) in the room. It rings once, even when muted or asleep.",
		func(_ context.Context, room Room, in TimerRequest) (TimerSet, error) { return room.SetTimer(in) })
	timerList = define("timer_list", readOnly, "List the room's timers and alarm clocks, with the time left, and any that were missed.",
		func(_ context.Context, room Room, _ None) (TimerList, error) {
			return TimerList{room.ListTimers()}, nil
		})
	timerCancel = define("timer_cancel", idempotent,
		"Cancel the room's timers or alarm clocks by id, by name, or all. With none of those, stop the ringing and clear the missed ones.",
		func(_ context.Context, room Room, in TimerChoice) (TimersCancelled, error) {
			return room.CancelTimers(in)
		})
)
