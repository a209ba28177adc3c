package fleet

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"strings"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/caller"
	"comstar/tunnel"
)

// inviteMemory is how long after it expires a ticket is still known as expired or used. Making another then deletes it.
const inviteMemory = 30 * 24 * time.Hour

// Invite completes a ticket with a secret that pairs one terminal with the room, and returns its text.
func (f *Fleet) Invite(by hubdb.Source, name string, ticket tunnel.Ticket, ttl time.Duration) (string, error) {
	name = strings.TrimSpace(name)
	room, err := caller.CheckRoom(name)
	if err != nil {
		return "", err
	}
	if ttl <= 0 {
		return "", fmt.Errorf("a ticket cannot last %s; give a time such as 24h", ttl)
	}
	_, _ = rand.Read(ticket.Secret[:])
	text, err := ticket.Encode()
	if err != nil {
		return "", err
	}
	now := time.Now()
	forgotten := now.Add(-inviteMemory)
	i := &invite{id: sha256.Sum256(ticket.Secret[:]), name: name, expires: now.Add(ttl), deadline: now.Add(ttl)}
	f.writing.Lock()
	defer f.writing.Unlock()
	err = f.store.Commit(func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM invites WHERE expires < ?", forgotten.UnixMilli()); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO invites (hash, room, name, created, expires) VALUES (?, ?, ?, ?, ?)",
			i.id, room, name, now.UnixMilli(), i.expires.UnixMilli())
		return err
	}, i.change(hubdb.TicketCreated, by, ""))
	if err != nil {
		return "", fmt.Errorf("store the ticket: %w", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.invites, func(_ hubdb.ID, old *invite) bool { return old.expires.Before(forgotten) })
	f.invites[i.id] = i
	return text, nil
}

// Redeem is part of tunnel.Roster. A refusal costs one hash and no disk.
func (f *Fleet) Redeem(secret []byte, key ed25519.PublicKey) (string, error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	i := f.invites[sha256.Sum256(secret)]
	if i == nil {
		return "", tunnel.ErrTicketUnknown
	}
	holder := f.rooms[i.room()]
	switch {
	case i.usedBy.Equal(key) && holder != nil && holder.key.Equal(key):
		return i.name, nil
	case i.usedBy != nil:
		return "", tunnel.ErrTicketUsed
	case i.expired(time.Now()):
		return "", tunnel.ErrTicketExpired
	}
	if err := f.pair(i.name, key, i, hubdb.FromTerminal); err != nil {
		return "", fmt.Errorf("store the pairing of %q: %w", i.room(), err)
	}
	return i.name, nil
}

// pair uses a ticket up, or with none, acts on an approved code. It withdraws the room's other tickets,
// each of which could replace the new terminal. The caller holds f.writing.
func (f *Fleet) pair(name string, key ed25519.PublicKey, i *invite, by hubdb.Source) error {
	room, now := caller.RoomKey(name), time.Now()
	var pairing hubdb.ID
	_, _ = rand.Read(pairing[:])
	m := newMember(pairing, name, key, now)

	var changes []hubdb.Change
	whyWithdrawn, whyReplaced, whyPaired := "a code paired its room", "a code paired its room anew", "its code was approved"
	if i != nil {
		whyWithdrawn, whyReplaced, whyPaired = "another ticket paired its room", "a ticket paired its room anew", ""
		changes = append(changes, i.change(hubdb.TicketUsed, by, ""))
	}
	withdrawn := f.withdrawals(by, whyWithdrawn, func(other *invite) bool { return other != i && other.room() == room })
	changes = append(changes, withdrawn...)
	replaced, moved := f.rooms[room], f.keys[string(key)]
	if replaced != nil {
		changes = append(changes, replaced.change(hubdb.Unpaired, by, whyReplaced))
	}
	if moved != nil && moved != replaced {
		changes = append(changes, moved.change(hubdb.Unpaired, by, "it moved to another room"))
	}
	changes = append(changes, m.change(hubdb.Paired, by, whyPaired))

	ids := f.IDs.Founding(room)
	err := f.store.Commit(func(tx *sql.Tx) error {
		if err := hubdb.WriteRoomIDs(tx, ids); err != nil {
			return err
		}
		if i != nil {
			if _, err := tx.Exec("UPDATE invites SET used_by = ? WHERE hash = ?", []byte(key), i.id); err != nil {
				return err
			}
		}
		_, err := tx.Exec("INSERT OR REPLACE INTO terminals (room, name, key, paired, pairing) VALUES (?, ?, ?, ?, ?)",
			room, name, []byte(key), now.Unix(), pairing)
		return err
	}, changes...)
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if i != nil {
		i.usedBy = key
	}
	f.forgetInvites(withdrawn)
	f.IDs.Put(ids...)
	f.add(m)
	return nil
}
