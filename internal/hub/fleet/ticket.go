package fleet

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/database"
	"comstar/internal/protocol/caller"
	"comstar/tunnel"
)

// An invite is the hub's record of a ticket.
type invite struct {
	id      hubdb.ID
	name    string
	expires time.Time
	// deadline is expires on the monotonic clock, so that setting the time back does not prolong the ticket.
	deadline time.Time
	usedBy   ed25519.PublicKey
}

func (i *invite) room() string { return caller.RoomKey(i.name) }

func (i *invite) expired(now time.Time) bool { return now.After(i.expires) || now.After(i.deadline) }

func (i *invite) change(action hubdb.Action, by hubdb.Source, why string) hubdb.Change {
	details := []slog.Attr{slog.String("ticket", i.id.Short()), slog.String("room", i.room()), slog.Time("expires", i.expires)}
	return hubdb.Change{Action: action, ID: i.id, By: by, Why: why, Details: details}
}

// loadInvites withdraws a ticket that the clock says will be made more than its lifetime from now.
// The clock was wrong then or is wrong now, so nobody knows its age.
func (f *Fleet) loadInvites() error {
	now := time.Now()
	var withdrawn []hubdb.Change
	err := database.Each(f.store.DB, func(rows *sql.Rows) error {
		i := &invite{}
		var usedBy []byte
		var created sql.NullInt64
		var expires int64
		if err := rows.Scan(&i.id, &i.name, &created, &expires, &usedBy); err != nil {
			return err
		}
		i.expires, i.usedBy = time.UnixMilli(expires), usedBy
		left := i.expires.Sub(now)
		lifetime := left
		if created.Valid {
			lifetime = i.expires.Sub(time.UnixMilli(created.Int64))
		}
		i.deadline = now.Add(min(left, lifetime))
		if i.usedBy == nil && left-lifetime > max(lifetime, 0) {
			withdrawn = append(withdrawn, i.change(hubdb.TicketWithdrawn, hubdb.FromHub, "the clock has gone back since it was made"))
			return nil
		}
		f.invites[i.id] = i
		return nil
	}, "SELECT hash, name, created, expires, used_by FROM invites")
	if err != nil {
		return fmt.Errorf("read the invites: %w", err)
	}
	for id, i := range f.invites {
		if i.usedBy == nil && f.store.Revoked(id) {
			delete(f.invites, id)
		}
	}
	withdrawn = slices.DeleteFunc(withdrawn, func(c hubdb.Change) bool { return f.store.Revoked(c.ID) })
	_ = f.store.Revoke(withdrawn...) // what is not stored is withdrawn again at the next start
	return nil
}

// A Ticket is one that can still pair a terminal.
type Ticket struct {
	ID       string    `json:"id"`
	Room     string    `json:"room"`
	Expires  time.Time `json:"expires"`
	Replaces bool      `json:"replaces"` // its room has a terminal
}

// TicketID is the id under which the ticket with this text is listed.
func TicketID(text string) string {
	ticket, _ := tunnel.ParseTicket(text)
	return hubdb.ID(sha256.Sum256(ticket.Secret[:])).Short()
}

// Tickets lists them all, by room.
func (f *Fleet) Tickets() (tickets []Ticket) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	now := time.Now()
	for _, i := range f.invites {
		if i.usedBy == nil && !i.expired(now) {
			expires := i.expires.UTC().Truncate(time.Second)
			tickets = append(tickets, Ticket{ID: i.id.Short(), Room: i.name, Expires: expires, Replaces: f.rooms[i.room()] != nil})
		}
	}
	slices.SortFunc(tickets, func(a, b Ticket) int {
		return cmp.Or(cmp.Compare(caller.RoomKey(a.Room), caller.RoomKey(b.Room)), a.Expires.Compare(b.Expires), cmp.Compare(a.ID, b.ID))
	})
	return tickets
}

// Withdraw ends an unused ticket, and leaves its room's terminal alone.
func (f *Fleet) Withdraw(id string, by hubdb.Source) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	changes := f.withdrawals(by, "", func(i *invite) bool { return strings.EqualFold(i.id.Short(), id) })
	if len(changes) == 0 {
		return fmt.Errorf("no unused ticket has the id %.16q; "+
			"`comstar ticket list` shows the ids, and if it has been used, unpair its room", id)
	}
	f.mu.Lock()
	f.forgetInvites(changes)
	f.mu.Unlock()
	if err := f.store.Revoke(changes...); err != nil {
		return fmt.Errorf("withdraw ticket %s: %w", id, err)
	}
	return nil
}

// withdrawals describes the end of each unused ticket that matches. The caller holds f.writing.
func (f *Fleet) withdrawals(by hubdb.Source, why string, matches func(*invite) bool) (changes []hubdb.Change) {
	for _, i := range f.invites {
		if i.usedBy == nil && matches(i) {
			changes = append(changes, i.change(hubdb.TicketWithdrawn, by, why))
		}
	}
	return changes
}

func (f *Fleet) forgetInvites(withdrawals []hubdb.Change) {
	for _, change := range withdrawals {
		delete(f.invites, change.ID)
	}
}
