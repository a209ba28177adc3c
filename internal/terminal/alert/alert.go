package bridge

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"comstar/audio"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
)

const (
	alertsFile, alertsFormat = "hub-alerts.json", 1
	// alertPause is the silence between two tones.
	alertPause = 3 * time.Second
)

// alerts stand in this room, by order of the hub or of the terminal's own iot.alert.
type alerts struct {
	hub terminal.Alerts
	own []terminal.Alert
}

type storedAlerts struct {
	jsonfile.Format
	Standing []terminal.Alert `json:"standing"`
}

func (a alerts) standing() []terminal.Alert { return slices.Concat(a.own, a.hub.Standing) }

func (a alerts) text() string {
	var messages []string
	for _, alert := range a.standing() {
		messages = append(messages, alert.Message)
	}
	return strings.Join(messages, " · ")
}

func (b *bridge) currentAlerts() alerts {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.alerts
}

// changeAlerts is the one place where an alert starts or ends. It does not wait for a device.
func (b *bridge) changeAlerts(change func(*alerts)) {
	var before, after []terminal.Alert
	b.locked(func() {
		before = b.alerts.standing()
		change(&b.alerts)
		after = b.alerts.standing()
	})
	if slices.ContainsFunc(after, func(alert terminal.Alert) bool { return !slices.Contains(before, alert) }) {
		b.alertStarted.Raise()
	}
	b.changed.Raise()
}

// showAlerts returns once the screen, if there is one, is up to date.
func (b *bridge) showAlerts() terminal.Alerted {
	return terminal.Alerted{Screen: b.redraw() == nil, Speaker: b.audio.Status().Speaker.OK}
}

// restoreAlerts starts with none after damage: the hub sends what stands when it connects.
func (b *bridge) restoreAlerts() error {
	path := filepath.Join(b.data, alertsFile)
	var stored storedAlerts
	err := jsonfile.Load(path, alertsFormat, &stored)
	if errors.Is(err, jsonfile.ErrDamaged) {
		b.log.Warn("the stored alerts were damaged, so none stands until the hub connects", "file", path)
		stored.Standing = nil
		_ = jsonfile.SetAside(path) // or else the next save replaces it
	} else if err != nil {
		return err
	}
	_ = jsonfile.Reserve(path, storedAlerts{Format: jsonfile.Format{Version: alertsFormat}}) // takeAlerts logs a save that fails
	b.changeAlerts(func(a *alerts) { a.hub.Standing = stored.Standing })
	return nil
}

// takeAlerts obeys the hub, even if the disk refuses.
func (b *bridge) takeAlerts(_ context.Context, sent terminal.Alerts) (terminal.Alerted, error) {
	var differs bool
	b.changeAlerts(func(a *alerts) {
		if sent.Run != a.hub.Run || sent.Revision > a.hub.Revision {
			differs, a.hub = !slices.Equal(a.hub.Standing, sent.Standing), sent
		}
	})
	devices := b.showAlerts()
	if differs {
		b.diskMu.Lock()
		defer b.diskMu.Unlock()
		stored := storedAlerts{jsonfile.Format{Version: alertsFormat}, b.currentAlerts().hub.Standing}
		if err := jsonfile.SaveOrOverwrite(filepath.Join(b.data, alertsFile), stored); err != nil {
			b.log.Warn("after a restart the alerts will be out of date until the hub connects; check the disk", "why", err)
		}
	}
	return devices, nil
}

// soundAlerts repeats the tone while an alert stands, until ctx ends.
func (b *bridge) soundAlerts(ctx context.Context) {
	for ctx.Err() == nil {
		started := b.alertStarted.Next()
		var again <-chan time.Time
		if len(b.currentAlerts().standing()) > 0 {
			tone, _ := audio.Tone("attention")
			tone.Urgent = true
			_, _ = b.audio.Play(ctx, tone) // a missing speaker shows in the status, and may be back next time
			again = time.After(alertPause)
		}
		select {
		case <-started:
		case <-again:
		case <-ctx.Done():
		}
	}
}

// ownRoom is the driver.Terminals of the terminal's own services: itself alone.
type ownRoom struct{ b *bridge }

func (o ownRoom) Keys() []string {
	o.b.mu.Lock()
	defer o.b.mu.Unlock()
	if pairing := o.b.identity.Pairing; pairing != nil {
		return []string{caller.RoomKey(pairing.Room)}
	}
	return []string{terminal.Alias}
}

func (o ownRoom) PostAlerts(in func(room string) []terminal.Alert) {
	standing := in(o.Keys()[0])
	o.b.changeAlerts(func(a *alerts) { a.own = standing })
}

func (o ownRoom) DeliverAlerts(context.Context, string) (terminal.Alerted, error) {
	return o.b.showAlerts(), nil
}

func (ownRoom) BehindOnAlerts() []string { return nil }
