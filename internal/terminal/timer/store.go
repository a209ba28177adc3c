package timer

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/boot"
)

const (
	storeFile, storeFormat = "timers.json", 1

	// While a timer runs, the time left is stored this often: more often as it nears its end.
	soonestSave, latestSave = time.Minute, 10 * time.Minute
)

// stored places the timers on the system's uptime, which outlasts a restart of the bridge, and which no one sets.
type stored struct {
	jsonfile.Format
	Boot     string        `json:"boot"`
	UptimeMs int64         `json:"uptime_ms"`
	LastID   int           `json:"last_id"`
	Timers   []storedTimer `json:"timers"`
}

type storedTimer struct {
	timer
	LeftMs int64 `json:"left_ms"` // at UptimeMs; negative once due
}

func (s storedTimer) impossible() bool {
	states := []string{terminal.StateRunning, terminal.StateRinging, terminal.StateMissed}
	return !slices.Contains(states, s.State) || s.Seconds < 0 || s.Seconds == 0 && s.Due.IsZero() || utf8.RuneCountInString(s.Name) > maxName
}

func (k *Keeper) path() string { return filepath.Join(k.Room.Data, storeFile) }

// Restore loads the timers. It fails for a newer store, and sets a damaged one aside.
func (k *Keeper) Restore() error {
	var s stored
	err := jsonfile.Load(k.path(), storeFormat, &s)
	if err == nil && (len(s.Timers) > maxTimers || slices.ContainsFunc(s.Timers, storedTimer.impossible)) {
		err = jsonfile.ErrDamaged
	}
	if errors.Is(err, jsonfile.ErrDamaged) {
		k.Log.Warn("the stored timers were damaged; set them again", "file", k.path())
		_ = jsonfile.SetAside(k.path()) // or else the next save replaces it
		lost := timer{ID: 1, Name: "Timers", Note: "Lost to a damaged file: set them again", State: terminal.StateMissed, Seconds: 1}
		s = stored{LastID: 1, Timers: []storedTimer{{timer: lost}}}
	} else if err != nil {
		return err
	}
	_ = jsonfile.Reserve(k.path(), stored{Format: jsonfile.Format{Version: storeFormat}}) // a save that fails is reported

	id, passed := boot.ID(k.Root), boot.Uptime(k.Root) // after a reboot, at least this long has passed
	rebooted := id == "" || id != s.Boot
	if !rebooted {
		passed -= time.Duration(s.UptimeMs) * time.Millisecond
	}
	now := time.Now()
	for _, one := range s.Timers {
		t := one.timer
		t.deadline = now.Add(time.Duration(one.LeftMs)*time.Millisecond - passed)
		t.resume(rebooted)
		k.timers = append(k.timers, t)
	}
	k.lastID, k.saved = s.LastID, slices.Clone(k.timers)
	return nil
}

// resume prepares a timer from the store.
func (t *timer) resume(rebooted bool) {
	t.entered, t.lateNote = t.deadline, noteOff
	switch t.State {
	case terminal.StateMissed:
		return
	case terminal.StateRinging:
		t.State, t.lateNote = terminal.StateRunning, noteUnanswered
	}
	if rebooted {
		t.Uncertain, t.Note = true, noteUncertain
	}
}

// keepSaved stores each change, and the time left now and then, until ctx ends.
func (k *Keeper) keepSaved(ctx context.Context) {
	defer k.saveIfOlder(0) //nolint:errcheck // it is logged
	for ctx.Err() == nil {
		changed := k.changed.Next()
		var again <-chan time.Time
		if err := k.save(); err != nil || slices.ContainsFunc(k.update(func(moment) {}), running) {
			again = time.After(soonestSave)
		}
		select {
		case <-changed:
		case <-again:
		case <-ctx.Done():
		}
	}
}

func running(t timer) bool { return t.State == terminal.StateRunning }

func (k *Keeper) save() error {
	every := latestSave
	for _, t := range k.update(func(moment) {}) {
		if running(t) {
			every = min(every, max(time.Until(t.deadline)/10, soonestSave))
		}
	}
	return k.saveIfOlder(every)
}

// saveIfOlder writes if the timers have changed, or if one runs and the last write is of this age.
func (k *Keeper) saveIfOlder(age time.Duration) error {
	k.saving.Lock()
	defer k.saving.Unlock()
	k.mu.Lock()
	timers := slices.DeleteFunc(slices.Clone(k.timers), func(t timer) bool { return t.State == terminal.StateStopped })
	s, failed := stored{Format: jsonfile.Format{Version: storeFormat}, LastID: k.lastID}, k.saveErr != nil
	k.mu.Unlock()
	stale := time.Since(k.savedAt) >= age && slices.ContainsFunc(timers, running)
	if slices.Equal(timers, k.saved) && !stale && !failed {
		return nil
	}

	s.Boot, s.UptimeMs, k.savedAt = boot.ID(k.Root), boot.Uptime(k.Root).Milliseconds(), time.Now()
	for _, t := range timers {
		s.Timers = append(s.Timers, storedTimer{t, t.deadline.Sub(k.savedAt).Milliseconds()})
	}
	err := jsonfile.SaveOrOverwrite(k.path(), s)
	if err != nil && !failed {
		k.Log.Warn("the timers could not be saved; check the disk", "why", err)
	}
	k.saved = timers
	k.mu.Lock()
	defer k.mu.Unlock()
	k.saveErr = err
	return err
}

// Findings is empty while all is well.
func (k *Keeper) Findings() []health.Finding {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.saveErr == nil {
		return nil
	}
	return []health.Finding{health.Warn("timers", "not saved: "+k.saveErr.Error(), "free some space on the terminal's disk, or replace it")}
}
