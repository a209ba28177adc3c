// Package alert keeps the alerts that stand in the room, and sounds them.
package alert

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"comstar/audio"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

const (
	alertsFile, alertsFormat = "hub-alerts.json", 1
	// alertPause is the silence between two tones.
	alertPause = 3 * time.Second
)

// Alerts come from the hub, or from the terminal's own iot.alert.
// For the terminal's own services it is the driver.Terminals, with this room alone.
type Alerts struct {
	Room  *room.Room
	Audio *audio.System
	Log   *slog.Logger

	saving sync.Mutex
	mu     sync.Mutex
	hub    terminal.Alerts
	own    []terminal.Alert
}

type storedAlerts struct {
	jsonfile.Format
	Standing []terminal.Alert `json:"standing"`
}

// FromHub returns the hub's alerts that stand.
func (a *Alerts) FromHub() []terminal.Alert {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.hub.Standing
}

// update is the one place where an alert starts or ends. It does not wait for a device.
func (a *Alerts) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before := slices.Concat(a.own, a.hub.Standing)
	change()
	after := slices.Concat(a.own, a.hub.Standing)
	a.Room.Update(func(s *room.State) { s.Alerts = after })
	if slices.ContainsFunc(after, func(alert terminal.Alert) bool { return !slices.Contains(before, alert) }) {
		a.Room.AlertStarted.Raise()
	}
}

// Restore loads the stored alerts. After damage there are none: the hub sends what stands when it connects.
func (a *Alerts) Restore() error {
	path := filepath.Join(a.Room.Data, alertsFile)
	var stored storedAlerts
	err := jsonfile.Load(path, alertsFormat, &stored)
	if errors.Is(err, jsonfile.ErrDamaged) {
		a.Log.Warn("the stored alerts were damaged, so none stands until the hub connects", "file", path)
		stored.Standing = nil
		_ = jsonfile.SetAside(path) // or else the next save replaces it
	} else if err != nil {
		return err
	}
	_ = jsonfile.Reserve(path, storedAlerts{Format: jsonfile.Format{Version: alertsFormat}}) // Replace logs a save that fails
	a.update(func() { a.hub.Standing = stored.Standing })
	return nil
}

// Replace serves terminal.AlertsRoute. It takes effect even if the disk refuses.
func (a *Alerts) Replace(ctx context.Context, sent terminal.Alerts) (terminal.Alerted, error) {
	var differs bool
	a.update(func() {
		if sent.Run != a.hub.Run || sent.Revision > a.hub.Revision {
			differs, a.hub = !slices.Equal(a.hub.Standing, sent.Standing), sent
		}
	})
	devices, _ := a.DeliverAlerts(ctx, "")
	if differs {
		a.saving.Lock()
		defer a.saving.Unlock()
		stored := storedAlerts{jsonfile.Format{Version: alertsFormat}, a.FromHub()}
		if err := jsonfile.SaveOrOverwrite(filepath.Join(a.Room.Data, alertsFile), stored); err != nil {
			a.Log.Warn("after a restart the alerts will be out of date until the hub connects; check the disk", "why", err)
		}
	}
	return devices, nil
}

// Run repeats the tone while an alert stands, until ctx ends. Music stays low between two tones.
func (a *Alerts) Run(ctx context.Context) {
	for ctx.Err() == nil {
		started := a.Room.AlertStarted.Next()
		var again <-chan time.Time
		release := func() {}
		if len(a.Room.Snapshot().Alerts) > 0 {
			release = a.Audio.Duck()
			tone, _ := audio.Tone("attention")
			tone.Urgent = true
			_, _ = a.Audio.Play(ctx, tone) // a missing speaker shows in the status, and may be back next time
			again = time.After(alertPause)
		}
		select {
		case <-started:
		case <-again:
		case <-ctx.Done():
		}
		release()
	}
}

func (a *Alerts) Keys() []string {
	if link := a.Room.Snapshot().Link; link.Paired {
		return []string{caller.RoomKey(link.Room)}
	}
	return []string{terminal.Alias}
}

func (a *Alerts) PostAlerts(in func(room string) []terminal.Alert) {
	standing := in(a.Keys()[0])
	a.update(func() { a.own = standing })
}

// DeliverAlerts returns once the screen, if there is one, is up to date.
func (a *Alerts) DeliverAlerts(context.Context, string) (terminal.Alerted, error) {
	return terminal.Alerted{Screen: a.Room.Draw() == nil, Speaker: a.Audio.Status().Speaker.OK}, nil
}

func (*Alerts) BehindOnAlerts() []string { return nil }
