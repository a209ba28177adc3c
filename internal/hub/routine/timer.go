package routine

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	tokenPrefix = "routine:"
	// keptTimers bounds the timers that routines have set and that have yet to ring.
	keptTimers = 256
	// ringSlack is how far from its due time a ring is still taken for that timer's.
	ringSlack = 30 * time.Second
)

// A setTimer is one that a routine set. It carries the chain over the time until it rings, so that no loop goes through it.
type setTimer struct {
	room, name string
	due        time.Time
	chain      []string
}

// NoteTimer is told of each timer_set that has been answered, since a routine's model can call it too.
func (r *Runner) NoteTimer(call tool.Call, result tool.Result) {
	var set terminal.TimerSet
	if !strings.HasPrefix(call.Caller.Token, tokenPrefix) || json.Unmarshal(result.Parts().Structured, &set) != nil || !set.OK {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	due := time.Now().Add(time.Duration(set.Left) * time.Second)
	r.timers = lastOf(append(r.timers, setTimer{call.Room, word(set.Name), due, slices.Clone(r.chain.names)}), keptTimers)
}

// resumeChain takes up the chain that set the timer which has rung, if any did. It needs mu.
func (r *Runner) resumeChain(ring event) {
	i := slices.IndexFunc(r.timers, func(t setTimer) bool {
		return t.room == ring.room && t.name == ring.detail && ring.received.Sub(t.due).Abs() <= ringSlack
	})
	if i < 0 {
		return
	}
	for _, name := range r.timers[i].chain {
		r.chain.begin(name)
		r.chain.end()
	}
	r.timers = slices.Delete(r.timers, i, i+1)
}
