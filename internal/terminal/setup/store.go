package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/jsonfile"
)

const storeFile, storeFormat = "hub-settings.json", 1

const (
	// A change is undone after maxDeaths unasked ends in a row, unless the bridge has first lasted for probationTime.
	// That is longer than systemd's watchdog takes to end one that hangs.
	maxDeaths     = 3
	probationTime = 5 * time.Minute
)

type stored struct {
	jsonfile.Format
	Chosen    choices    `json:"chosen"`
	Probation *probation `json:"probation,omitempty"`
	Undone    string     `json:"undone,omitempty"` // what a start found wrong, until the next change
}

// choices are by the settings' names.
type choices map[string]choice

type choice struct {
	Value string `json:"value"`
	Over  string `json:"over"` // the file's value at the time; if that has changed since, the file wins
}

type probation struct {
	Before choices `json:"before"`
	Runs   int     `json:"runs"` // that have begun, and not ended in order
}

// resolve lays choices over the file's values. It also returns those that still hold.
func (k *Keeper) resolve(chosen choices) (_ Values, holding choices) {
	values, holding := k.File, choices{}
	for _, s := range settings {
		if c, ok := chosen[s.name]; ok && c.Over == s.text(k.File) && s.take(&values, c.Value) == nil {
			holding[s.name] = c
		}
	}
	return values, holding
}

// Load takes the Values from a data folder, and writes nothing.
func (k *Keeper) Load(dir string) error {
	var s stored
	if err := jsonfile.Load(filepath.Join(dir, storeFile), storeFormat, &s); errors.Is(err, jsonfile.ErrDamaged) {
		s = stored{Undone: "those made from the hub were damaged, so the terminal's own file holds"}
	} else if err != nil {
		return err
	}
	if p := s.Probation; p != nil && p.Runs >= maxDeaths {
		undone := fmt.Sprintf("the change to %s was undone, since the bridge then died %d times in a row", differences(s.Chosen, p.Before), p.Runs)
		s = stored{Chosen: p.Before, Undone: undone}
	}
	values, _ := k.resolve(s.Chosen)
	k.stored = s
	k.publish(values, s.Undone)
	return nil
}

func differences(a, b choices) string {
	var names []string
	for _, s := range settings {
		if a[s.name] != b[s.name] {
			names = append(names, s.name)
		}
	}
	return strings.Join(names, ", ")
}

// Restore is Load for a bridge that is about to open its devices. It counts the run first, in case that is its end.
func (k *Keeper) Restore() error {
	if err := k.Load(k.Room.Data); err != nil {
		return err
	}
	_, holding := k.resolve(k.stored.Chosen)
	overruled := differences(k.stored.Chosen, holding)
	if overruled != "" {
		k.Log.Info("the configuration has changed since the hub made these settings, and now holds", "settings", overruled)
	}
	if k.undone != "" {
		k.Log.Warn("settings: " + k.undone)
	}
	k.stored.Chosen = holding
	if p := k.stored.Probation; p != nil {
		_, p.Before = k.resolve(p.Before)
		p.Runs++
	}
	if overruled != "" || k.undone != "" || k.stored.Probation != nil {
		k.saveOrWarn()
	}
	return nil
}

// store begins a probation. Changes that follow within it are undone together.
func (k *Keeper) store(chosen choices) error {
	if maps.Equal(chosen, k.stored.Chosen) && k.stored.Undone == "" {
		return nil
	}
	next := stored{Chosen: chosen, Probation: &probation{Before: k.stored.Chosen, Runs: 1}}
	if p := k.stored.Probation; p != nil {
		next.Probation.Before = p.Before
	}
	if maps.Equal(chosen, next.Probation.Before) {
		next.Probation = nil
	}
	if err := k.save(next); err != nil {
		return hint.Add(fmt.Errorf("store the settings: %w", err), "free some space on the terminal's disk, or replace it")
	}
	k.stored = next
	k.changed.Raise()
	return nil
}

func (k *Keeper) save(s stored) error {
	s.Version = storeFormat
	return jsonfile.SaveOrOverwrite(filepath.Join(k.Room.Data, storeFile), s)
}

func (k *Keeper) saveOrWarn() {
	if err := k.save(k.stored); err != nil {
		k.Log.Warn("the hub's settings could not be saved; check the disk", "why", err)
	}
}

// Run ends each probation that the bridge outlasts, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	for ctx.Err() == nil {
		changed := k.changed.Next()
		select {
		case <-changed:
		case <-time.After(probationTime):
			k.endProbation(changed)
		case <-ctx.Done():
		}
	}
	k.changing.Lock()
	defer k.changing.Unlock()
	if p := k.stored.Probation; p != nil {
		p.Runs = 0
		k.saveOrWarn()
	}
}

func (k *Keeper) endProbation(changed <-chan struct{}) {
	k.changing.Lock()
	defer k.changing.Unlock()
	select {
	case <-changed: // while this waited for the lock
	default:
		if k.stored.Probation != nil {
			k.stored.Probation = nil
			k.saveOrWarn()
		}
	}
}
