// Package hadiscovery shows each terminal in Home Assistant, by MQTT discovery, and takes its
// commands. Start at Discovery.Run: it keeps one link to a broker, and the link has a room for
// each terminal.
package hadiscovery

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"sync"
	"time"

	"comstar/internal/hub/fleet"
	"comstar/internal/platform/broker"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// Settings say where Home Assistant listens. The zero value turns discovery off.
type Settings struct {
	Broker broker.Config
	Prefix string // of discovery topics
}

// Terminals is what a Discovery needs of the fleet.
type Terminals interface {
	List() []fleet.Status
	State(ctx context.Context, room string) (terminal.State, time.Duration, error)
}

// A Discovery needs all its exported fields.
type Discovery struct {
	Hub       ed25519.PublicKey
	Terminals Terminals
	Health    Health
	IDs       *roomid.Table // so that a renamed room keeps its device
	Call      tool.Func     // the router's
	Log       *slog.Logger

	mu       sync.Mutex
	settings Settings
	changed  wakeup.Signal
}

// Apply returns at once, and Run follows. The same settings again change nothing.
func (m *Discovery) Apply(settings Settings) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if settings != m.settings {
		m.settings = settings
		m.changed.Raise()
	}
}

// current returns the settings, and a channel that closes when they are out of date.
func (m *Discovery) current() (Settings, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.settings, m.changed.Next()
}

// Run lasts until ctx ends, and leaves the devices unavailable.
func (m *Discovery) Run(ctx context.Context) {
	for ctx.Err() == nil {
		settings, changed := m.current()
		if settings != (Settings{}) {
			m.serve(ctx, settings, changed)
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// serve lasts for as long as one set of settings does.
func (m *Discovery) serve(ctx context.Context, settings Settings, changed <-chan struct{}) {
	l := connect(m, settings)
	defer l.client.Close()
	l.run(ctx, changed)

	// With another address or login the devices stay, and so does what users have made of them.
	next, changed := m.current()
	if next.Prefix == settings.Prefix {
		l.signOff(ctx)
		return
	}
	for {
		err := l.withdraw(ctx)
		if err == nil {
			m.Log.Info("withdrew the terminals from Home Assistant")
			return
		}
		if next == (Settings{}) { // nothing else needs doing, so wait for the broker
			select {
			case <-time.After(tick):
				continue
			case <-changed:
			case <-ctx.Done():
			}
		}
		m.Log.Warn("could not withdraw the terminals from Home Assistant; delete any that are left over there", "why", err)
		return
	}
}
