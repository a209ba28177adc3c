package fleet

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"comstar/internal/caller"
	"comstar/internal/database"
	"comstar/tunnel"
)

// inviteMemory is how long after it expires a ticket is still known as expired or used. Making another then deletes it.
const inviteMemory = 30 * 24 * time.Hour

type secretHash [sha256.Size]byte

type invite struct {
	name    string
	expires time.Time
	usedBy  ed25519.PublicKey
}

func (f *Fleet) loadInvites() error {
	err := database.Each(f.db, func(rows *sql.Rows) error {
		var hash, usedBy []byte
		var name string
		var expires int64
		if err := rows.Scan(&hash, &name, &expires, &usedBy); err != nil {
			return err
		}
		f.invites[secretHash(hash)] = &invite{name, time.UnixMilli(expires), usedBy}
		return nil
	}, "SELECT hash, name, expires, used_by FROM invites")
	if err != nil {
		return fmt.Errorf("read the invites: %w", err)
	}
	return nil
}

// Invite completes a ticket with a secret that pairs one terminal with the room, and returns its text.
func (f *Fleet) Invite(name string, ticket tunnel.Ticket, ttl time.Duration) (string, error) {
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
	hash, expires, forgotten := sha256.Sum256(ticket.Secret[:]), time.Now().Add(ttl), time.Now().Add(-inviteMemory)
	f.writing.Lock()
	defer f.writing.Unlock()
	err = database.Transact(f.db, func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM invites WHERE expires < ?", forgotten.UnixMilli()); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT INTO invites (hash, room, name, expires) VALUES (?, ?, ?, ?)", hash[:], room, name, expires.UnixMilli())
		return err
	})
	if err != nil {
		return "", fmt.Errorf("store the ticket: %w", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.invites, func(_ secretHash, i *invite) bool { return i.expires.Before(forgotten) })
	f.invites[hash] = &invite{name: name, expires: expires}
	return text, nil
}

// Invited is a room that has a usable ticket and no terminal.
type Invited struct{ Key, Room string }

// Invited lists them, by key.
func (f *Fleet) Invited() (rooms []Invited) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, i := range f.invites {
		if i.usedBy != nil || time.Now().After(i.expires) {
			continue
		}
		if key := caller.RoomKey(i.name); f.rooms[key] == nil {
			rooms = append(rooms, Invited{key, i.name})
		}
	}
	slices.SortFunc(rooms, func(a, b Invited) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Room, b.Room)) })
	return slices.CompactFunc(rooms, func(a, b Invited) bool { return a.Key == b.Key })
}

// Redeem is part of tunnel.Roster. A refusal costs one hash and no disk.
func (f *Fleet) Redeem(secret []byte, key ed25519.PublicKey) (string, error) {
	hash := sha256.Sum256(secret)
	f.writing.Lock()
	defer f.writing.Unlock()
	i := f.invites[hash]
	if i == nil {
		return "", tunnel.ErrTicketUnknown
	}
	room, now := caller.RoomKey(i.name), time.Now()
	switch holder := f.rooms[room]; {
	case i.usedBy.Equal(key) && holder != nil && holder.key.Equal(key):
		return i.name, nil
	case i.usedBy != nil:
		return "", tunnel.ErrTicketUsed
	case now.After(i.expires):
		return "", tunnel.ErrTicketExpired
	}
	err := database.Transact(f.db, func(tx *sql.Tx) error {
		if _, err := tx.Exec("UPDATE invites SET used_by = ? WHERE hash = ?", []byte(key), hash[:]); err != nil {
			return err
		}
		_, err := tx.Exec("INSERT OR REPLACE INTO terminals (room, name, key, paired) VALUES (?, ?, ?, ?)", room, i.name, []byte(key), now.Unix())
		return err
	})
	if err != nil {
		return "", fmt.Errorf("store the pairing of %q: %w", room, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	i.usedBy = key
	f.log.Info("paired a terminal", "room", room, "replaces", f.rooms[room] != nil)
	f.enrol(i.name, key, now)
	return i.name, nil
}
