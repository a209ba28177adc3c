// Package fleet is the hub's side of its terminals: inviting and pairing them,
// knowing which are online, and calling them.
package fleet

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"database/sql"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"comstar/internal/hub/hubdb"
	"comstar/internal/mcp/router"
	"comstar/internal/platform/database"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/roomid"
	"comstar/internal/protocol/terminal"
	"comstar/internal/service"
	"comstar/tunnel"
)

// A Fleet holds one terminal a room. It is the tunnel's roster.
type Fleet struct {
	// OnEvent is told what happens in each room, and must not block. Set it before any terminal connects.
	OnEvent func(room string, event terminal.Event)
	// OnZone is told the time zone that a room's terminal names at each greeting, or nil if it names none.
	OnZone func(room string, zone *time.Location)
	// Watcher is set before any terminal connects.
	Watcher Watcher
	// Lobby holds the terminals that wait for [Fleet.Approve]. Give it to the tunnel.
	Lobby tunnel.Lobby
	// IDs outlast the renaming of rooms. Only the fleet changes them.
	IDs roomid.Table

	store    *hubdb.Store
	log      *slog.Logger
	router   *router.Router
	services *service.Runtime

	writing sync.Mutex // orders changes to the tables with the same changes in memory
	mu      sync.RWMutex
	rooms   map[string]*member // by room key
	keys    map[string]*member // by public key
	invites map[hubdb.ID]*invite
	alerts  posted
	linked  wakeup.Signal // a terminal has come online
}

type member struct {
	Status
	id           hubdb.ID // of the pairing
	roomKey      atomic.Pointer[string]
	key          ed25519.PublicKey
	paired       context.Context // ends when it is unpaired or replaced
	drop         context.CancelFunc
	live         *Terminal
	capabilities []byte         // as stored
	zone         *time.Location // nil unless its terminal has named one

	greetings, lines *rate.Limiter // kept across links, so that redialling gains nothing
}

// Status is what is known of one terminal.
type Status struct {
	Room      string    `json:"room"`
	Online    bool      `json:"online"`
	Paired    time.Time `json:"paired"`
	Since     time.Time `json:"since,omitzero"` // when it last came or went
	Address   string    `json:"address,omitempty"`
	Version   string    `json:"version,omitempty"`
	Camera    bool      `json:"camera,omitempty"`
	ClonedKey string    `json:"twin,omitempty"` // the address of a second terminal with this key, turned away in the last minute
	Providers []string  `json:"providers"`      // their addresses
	Pairing   hubdb.ID  `json:"-"`
	cloneSeen time.Time

	Update *UpdateProgress `json:"-"` // nil unless there was one lately
}

// Load reads the terminals and invites tables.
func Load(store *hubdb.Store, log *slog.Logger) (*Fleet, error) {
	f := &Fleet{store: store, log: log, Watcher: noWatcher{}}
	f.rooms, f.keys, f.invites = map[string]*member{}, map[string]*member{}, map[hubdb.ID]*invite{}
	var members []*member
	err := database.Each(f.store.DB, func(rows *sql.Rows) error {
		var id hubdb.ID
		var name string
		var key, capabilities []byte
		var paired int64
		err := rows.Scan(&id, &name, &key, &paired, &capabilities)
		m := newMember(id, name, key, time.Unix(paired, 0))
		m.capabilities = capabilities
		members = append(members, m)
		return err
	}, "SELECT coalesce(pairing, key), name, key, paired, offer FROM terminals")
	if err != nil {
		return nil, fmt.Errorf("read the terminals: %w", err)
	}
	if err := hubdb.ReadRoomIDs(store.DB, &f.IDs); err != nil {
		return nil, fmt.Errorf("read the renamed rooms: %w", err)
	}
	for _, m := range members {
		if !store.Revoked(m.id) {
			f.add(m)
		}
	}
	return f, f.loadInvites()
}

// Publish gives the router, from now on, whatever the terminals run besides
// client.terminal. Their capabilities are stored, so an offline room's tools stay listed.
func (f *Fleet) Publish(r *router.Router, services *service.Runtime) {
	f.router, f.services = r, services
	for _, m := range f.rooms {
		if m.capabilities != nil {
			f.publish(m, m.capabilities)
		}
	}
}

func newMember(id hubdb.ID, name string, key ed25519.PublicKey, paired time.Time) *member {
	m := &member{Status: Status{Room: name, Paired: paired.UTC().Truncate(time.Second)}, id: id, key: key}
	m.roomKey.Store(new(caller.RoomKey(name)))
	m.Pairing, m.Providers = id, addressesOf(nil)
	m.greetings, m.lines = rate.NewLimiter(1, greetingBurst), rate.NewLimiter(1, lineBurst)
	m.paired, m.drop = context.WithCancel(context.Background())
	return m
}

// room is its key, which a rename may change at any time.
func (m *member) room() string { return *m.roomKey.Load() }

func (m *member) change(action hubdb.Action, by hubdb.Source, why string) hubdb.Change {
	return hubdb.Change{Action: action, ID: m.id, By: by, Why: why, Details: hubdb.PairingDetails(m.room(), m.key)}
}

// add puts a terminal in its room, in place of any other with that room or key.
func (f *Fleet) add(m *member) {
	f.forget(f.rooms[m.room()])
	f.forget(f.keys[string(m.key)])
	f.rooms[m.room()], f.keys[string(m.key)] = m, m
	f.Watcher.Stirred(m.id)
}

// logOf is the log for one line that a terminal causes. Past its rate, the line is dropped.
func (f *Fleet) logOf(m *member) *slog.Logger {
	if m.lines.Allow() {
		return f.log
	}
	return slog.New(slog.DiscardHandler)
}

func (f *Fleet) forget(m *member) {
	if m != nil {
		m.drop()
		f.Watcher.Forgotten(m.id)
		f.replace(m.room(), terminal.Capabilities{})
		delete(f.rooms, m.room())
		delete(f.keys, string(m.key))
	}
}

// Unpair drops a room's terminal and its tickets, at once and for good.
func (f *Fleet) Unpair(name string, by hubdb.Source) error {
	room := caller.RoomKey(name)
	f.writing.Lock()
	defer f.writing.Unlock()
	changes := f.withdrawals(by, "its room was unpaired", func(i *invite) bool { return i.room() == room })
	m := f.rooms[room]
	if m == nil && len(changes) == 0 {
		return notPaired(name)
	}
	f.mu.Lock()
	f.forgetInvites(changes)
	f.forget(m)
	f.mu.Unlock()
	if m != nil {
		changes = append(changes, m.change(hubdb.Unpaired, by, ""))
	}
	if err := f.store.Revoke(changes...); err != nil {
		return fmt.Errorf("unpair %q: %w", name, err)
	}
	return nil
}

func notPaired(name string) error {
	return fmt.Errorf("no terminal is paired with the room %q; `comstar terminals` lists them", name)
}

// List reports on every terminal, by room.
func (f *Fleet) List() []Status {
	f.mu.RLock()
	defer f.mu.RUnlock()
	list := make([]Status, 0, len(f.rooms))
	for _, m := range f.rooms {
		list = append(list, m.status())
	}
	slices.SortFunc(list, func(a, b Status) int { return cmp.Compare(a.Room, b.Room) })
	return list
}

// Status reports on the terminal of the room with this key, if it has one.
func (f *Fleet) Status(room string) (Status, bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.rooms[room]; m != nil {
		return m.status(), true
	}
	return Status{}, false
}

func (m *member) status() Status {
	status := m.Status
	if time.Since(status.cloneSeen) > time.Minute {
		status.ClonedKey = ""
	}
	if status.Update != nil && time.Since(status.Update.At) > updateMemory {
		status.Update = nil
	}
	return status
}

// Has reports whether the room with this key has a terminal.
func (f *Fleet) Has(room string) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.rooms[room] != nil
}

// Keys lists the rooms that have a terminal.
func (f *Fleet) Keys() []string {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Collect(maps.Keys(f.rooms))
}

// Room is part of tunnel.Roster.
func (f *Fleet) Room(key ed25519.PublicKey) (string, bool) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.keys[string(key)]; m != nil {
		return m.Room, true
	}
	return "", false
}

// Twin is part of tunnel.Roster.
func (f *Fleet) Twin(key ed25519.PublicKey, address string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.keys[string(key)]; m != nil {
		if time.Since(m.cloneSeen) > time.Minute {
			f.log.Warn("a terminal with a cloned key was turned away; if its card is a copy, flash it afresh",
				"room", m.room(), "twin", address)
		}
		m.ClonedKey, m.cloneSeen = address, time.Now()
		f.Watcher.Stirred(m.id)
	}
}
