package fleet

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
)

// tellTimeout is how long a hung terminal may delay the answer to a rename.
const tellTimeout = 3 * time.Second

// A Passenger is something else in hub.db that names the room, and so changes in the same transaction.
type Passenger interface {
	Write(*sql.Tx) error
	// Apply makes in memory the change that has been stored.
	Apply()
}

// Rename gives a room's terminal and tickets another name, and keeps its link and its calls.
// Unless only the spelling changes, board is given both keys, and may refuse. After an error, nothing has changed.
func (f *Fleet) Rename(by hubdb.Source, oldName, name string, board func(from, to string) (Passenger, error)) error {
	name = strings.TrimSpace(name)
	to, err := caller.CheckRoom(name)
	if err != nil {
		return err
	}
	from := caller.RoomKey(strings.TrimSpace(oldName))
	f.writing.Lock()
	defer f.writing.Unlock()
	if !f.inUse(from) {
		return notPaired(fmt.Sprintf("%.64s", oldName))
	}
	var passenger Passenger = nobody{}
	var changes []hubdb.Change
	if from != to {
		if f.inUse(to) {
			return hint.Add(fmt.Errorf("the name %q is in use by a terminal or a ticket", name),
				"choose another, or first rename or unpair that room")
		}
		if passenger, err = board(from, to); err != nil {
			return err
		}
		changes = f.withdrawals(by, "it had expired, and another room took its name", func(i *invite) bool { return i.room() == to })
	}
	renamed := hubdb.Change{Action: hubdb.Renamed, By: by, Details: []slog.Attr{slog.String("room", to), slog.String("was", from)}}
	ids := f.IDs.Renaming(from, to)
	if f.IDs.Follow(from) != from { // only a ticket has taken the name, so the id is another room's
		ids = f.IDs.Founding(to)
	}
	err = f.store.Commit(func(tx *sql.Tx) error {
		_, err := tx.Exec(`
			UPDATE OR REPLACE terminals SET room = ?2, name = ?3 WHERE room = ?1;
			UPDATE invites SET room = ?2, name = ?3 WHERE room = ?1`, from, to, name)
		if err != nil {
			return err
		}
		if err := hubdb.WriteRoomIDs(tx, ids); err != nil {
			return err
		}
		return passenger.Write(tx)
	}, append(changes, renamed)...)
	if err != nil {
		return fmt.Errorf("store the new name of %q: %w", from, err)
	}

	f.mu.Lock()
	f.IDs.Put(ids...)
	f.forgetInvites(changes)
	m := f.move(from, to, name)
	f.mu.Unlock()
	passenger.Apply()
	if m != nil && from != to {
		f.republish(m, from)
	}
	return nil
}

type nobody struct{}

func (nobody) Write(*sql.Tx) error { return nil }
func (nobody) Apply()              {}

// inUse reports whether a room has a terminal, or a ticket that can pair one. The caller holds f.writing.
func (f *Fleet) inUse(room string) bool {
	for _, i := range f.invites {
		if i.room() == room && i.usedBy == nil && !i.expired(time.Now()) {
			return true
		}
	}
	return f.rooms[room] != nil
}

// move returns the room's terminal, if it has one. The caller holds both locks.
func (f *Fleet) move(from, to, name string) *member {
	for _, i := range f.invites {
		if i.room() == from {
			i.name = name
		}
	}
	m := f.rooms[from]
	if m != nil {
		delete(f.rooms, from)
		f.rooms[to], m.Room = m, name
		m.roomKey.Store(&to)
		f.Watcher.Stirred(m.id)
	}
	return m
}

// republish lists what a terminal runs under its new room. The caller holds f.writing.
func (f *Fleet) republish(m *member, from string) {
	if m.capabilities != nil {
		f.publish(m, m.capabilities)
	}
	f.replace(from, terminal.Capabilities{})
	if f.services != nil {
		f.services.Recheck()
	}
}

// TellName has a room's terminal show its name now, and not only at its next greeting. It reports whether the terminal can.
func (f *Fleet) TellName(ctx context.Context, room string) (shown bool, _ error) {
	t, err := f.Terminal(room)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	welcome, err := f.greet(ctx, t)
	return welcome.Room != "", err
}

func (f *Fleet) greet(ctx context.Context, t *Terminal) (terminal.Welcome, error) {
	hello := terminal.HelloAt(machine.Now())
	hello.Room, _ = f.Room(t.member.key)
	return terminal.HelloRoute.Ask(ctx, t.postOnce, hello)
}
