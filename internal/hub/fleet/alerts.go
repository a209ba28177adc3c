package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"comstar/internal/protocol/terminal"
)

// withdrawTimeout is how long a hung terminal may delay a reload.
const withdrawTimeout = 2 * time.Second

// posted is what the terminals are to show. Until the first PostAlerts they keep what they have.
type posted struct {
	run      string
	revision int64
	in       func(room string) []terminal.Alert
}

// PostAlerts is part of driver.Terminals.
func (f *Fleet) PostAlerts(in func(room string) []terminal.Alert) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.alerts.run == "" {
		f.alerts.run = rand.Text()
	}
	f.alerts.in = in
	f.alerts.revision++
}

func (f *Fleet) alertsIn(room string) terminal.Alerts {
	f.mu.RLock()
	defer f.mu.RUnlock()
	alerts := terminal.Alerts{Run: f.alerts.run, Revision: f.alerts.revision}
	if f.alerts.in != nil {
		alerts.Standing = f.alerts.in(room)
	}
	return alerts
}

// DeliverAlerts is part of driver.Terminals.
func (f *Fleet) DeliverAlerts(ctx context.Context, room string) (terminal.Alerted, error) {
	t, err := f.Terminal(room)
	if err != nil {
		return terminal.Alerted{}, err
	}
	return t.deliver(ctx, f.alertsIn(room))
}

func (t *Terminal) deliver(ctx context.Context, alerts terminal.Alerts) (devices terminal.Alerted, err error) {
	devices, err = terminal.AlertsRoute.Ask(ctx, t.Post, alerts)
	if err == nil {
		t.alerted.Store(alerts.Revision) // a late answer may lower it, which costs one more delivery
	}
	return devices, err
}

// BehindOnAlerts is part of driver.Terminals.
func (f *Fleet) BehindOnAlerts() (rooms []string) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for room, m := range f.rooms {
		if m.live != nil && m.live.alerted.Load() != f.alerts.revision {
			rooms = append(rooms, room)
		}
	}
	return rooms
}

// WithdrawAlerts ends every alert, for when no service is left that could clear one.
func (f *Fleet) WithdrawAlerts() {
	f.mu.RLock()
	withdrawn := f.alerts.in == nil && f.alerts.revision > 0
	f.mu.RUnlock()
	if withdrawn {
		return
	}
	f.PostAlerts(nil)
	ctx, cancel := context.WithTimeout(context.Background(), withdrawTimeout)
	defer cancel()
	var sending sync.WaitGroup
	for _, room := range f.BehindOnAlerts() {
		sending.Go(func() { _, _ = f.DeliverAlerts(ctx, room) }) // one that misses it is told at its next greeting
	}
	sending.Wait()
}

// sendMissedAlerts gives a terminal that has just been greeted the alerts and clears that it missed.
func (f *Fleet) sendMissedAlerts(ctx context.Context, t *Terminal, welcome terminal.Welcome) {
	switch alerts := f.alertsIn(t.Room()); {
	case alerts.Revision == 0:
	case len(alerts.Standing) == 0 && !welcome.Alerting:
		t.alerted.CompareAndSwap(0, alerts.Revision) // unless a delivery has overtaken the welcome
	default:
		if _, err := t.deliver(ctx, alerts); err != nil && t.link.Context().Err() == nil {
			f.log.Warn("a terminal did not take its alerts", "room", t.Room(), "why", fmt.Sprintf("%.300v", err))
		}
	}
}
