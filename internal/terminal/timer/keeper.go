// Package timer keeps a room's timers and alarms, and rings them. It needs no hub.
package timer

import (
	"cmp"
	"context"
	"io/fs"
	"log/slog"
	"slices"
	"sync"
	"time"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

// lookEvery is how soon an alarm notices that the system's clock has been set.
const lookEvery = 5 * time.Second

// A Keeper is safe for concurrent use, once its fields are set and Restore has returned.
type Keeper struct {
	Room   *room.Room
	Audio  *audio.System
	Root   fs.FS       // the system's, for /proc
	Synced func() bool // whether a time server has set the system's clock
	Log    *slog.Logger

	changed wakeup.Signal

	mu      sync.Mutex
	timers  []timer // in the order of terminal.TimerList
	lastID  int
	saveErr error

	saving  sync.Mutex // apart from mu, so that a slow card delays no ringing
	saved   []timer
	savedAt time.Time
}

// Run keeps the timers until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	var parts sync.WaitGroup
	defer parts.Wait()
	parts.Go(func() { k.ring(ctx) })
	parts.Go(func() { k.keepSaved(ctx) })
	for ctx.Err() == nil {
		changed := k.changed.Next()
		_, roomChanged := k.Room.Subscribe() // for its clock
		var due <-chan time.Time
		if timers := k.update(func(moment) {}); len(timers) > 0 {
			soonest := slices.MinFunc(timers, func(a, b timer) int { return a.next().Compare(b.next()) })
			due = time.After(min(time.Until(soonest.next()), machine.Idle(lookEvery)))
		} else {
			roomChanged = nil
		}
		select {
		case <-changed:
		case <-roomChanged:
		case <-due:
		case <-ctx.Done():
		}
	}
}

func (k *Keeper) now() moment {
	state := k.Room.Snapshot()
	offset, zone, _ := state.Clock.Read(state.Zone)
	now := moment{mono: time.Now()}
	if state.Clock.Told() || k.Synced() {
		now.wall = now.mono.Round(0).Add(offset).In(cmp.Or(zone, time.Local))
	}
	return now
}

// update brings the timers up to date, calls change under the lock, and tells the room. It returns a copy of them.
func (k *Keeper) update(change func(now moment)) []timer {
	k.mu.Lock()
	defer k.mu.Unlock()
	now, before := k.now(), slices.Clone(k.timers)
	for i := range k.timers {
		k.advance(&k.timers[i], now)
	}
	k.timers = slices.DeleteFunc(k.timers, func(t timer) bool { return !now.mono.Before(t.next()) })
	change(now)
	order := []string{terminal.StateRinging, terminal.StateStopped, terminal.StateRunning, terminal.StateMissed}
	slices.SortStableFunc(k.timers, func(a, b timer) int {
		return cmp.Or(slices.Index(order, a.State)-slices.Index(order, b.State), a.deadline.Compare(b.deadline))
	})
	if !slices.Equal(before, k.timers) {
		k.changed.Raise()
	}
	if shown := k.shown(now); !slices.Equal(shown, k.Room.Snapshot().Timers) {
		k.Room.Update(func(s *room.State) { s.Timers = shown })
	}
	return slices.Clone(k.timers)
}

func (k *Keeper) advance(t *timer, now moment) {
	was := t.State
	t.advance(now)
	switch t.State {
	case was:
	case terminal.StateRinging:
		k.Log.Info("a timer is ringing", "id", t.ID)
		k.Room.Events.Add(terminal.Event{Type: terminal.TimerRang, Detail: t.Name})
	case terminal.StateMissed:
		k.Log.Warn("a timer was missed", "id", t.ID, "why", t.Note)
		k.Room.Events.Add(terminal.Event{Type: terminal.TimerMissed, Detail: t.Name})
	}
}

func (k *Keeper) shown(now moment) (shown []display.Timer) {
	for _, t := range k.timers {
		if t.State == terminal.StateStopped {
			continue
		}
		one := display.Timer{
			Name: t.Name, Note: t.Note, Ends: t.deadline, Length: time.Duration(t.Seconds) * time.Second,
			Ringing: t.State == terminal.StateRinging, Missed: t.State == terminal.StateMissed,
		}
		if !t.Due.IsZero() {
			one.Due = t.dueIn(now)
		}
		shown = append(shown, one)
	}
	return shown
}
