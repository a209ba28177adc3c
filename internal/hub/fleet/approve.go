package fleet

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"strings"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/protocol/caller"
	"comstar/tunnel"
)

// firstLink is how long an approval waits for the terminal to come online.
const firstLink = 10 * time.Second

// Approved is a terminal that its code has paired.
type Approved struct {
	tunnel.Waiting
	Room     string
	Replaced bool // the room had another terminal
	Online   bool
}

// Summary is a sentence for the person who approved it.
func (a Approved) Summary() string {
	return fmt.Sprintf("Paired the terminal at %s with the room %s.", a.Address, a.Room)
}

// Notes are what else they should know.
func (a Approved) Notes() (notes []string) {
	if a.Replaced {
		notes = append(notes, "It replaces the terminal that the room had.")
	}
	if !a.Online {
		notes = append(notes, "It has not connected yet. If it still shows its code, read what it says beneath, and approve it again.")
	}
	return notes
}

// Approve pairs the waiting terminal that has this code with a room, in place of any that the room has.
func (f *Fleet) Approve(ctx context.Context, by hubdb.Source, codeText, name string) (Approved, error) {
	code, err := tunnel.ParseCode(codeText)
	if err != nil {
		return Approved{}, err
	}
	approved := Approved{Room: strings.TrimSpace(name)}
	room, err := caller.CheckRoom(approved.Room)
	if err != nil {
		return Approved{}, err
	}
	approved.Waiting, err = f.Lobby.Approve(ctx, code, approved.Room, func(key ed25519.PublicKey) error {
		f.writing.Lock()
		defer f.writing.Unlock()
		approved.Replaced = f.rooms[room] != nil && !f.rooms[room].key.Equal(key)
		if err := f.pair(approved.Room, key, nil, by); err != nil {
			return fmt.Errorf("store the pairing of %q: %w", room, err)
		}
		return nil
	})
	if err != nil {
		f.log.Warn("a code paired no terminal", "audit", "access", "by", string(by), "room", room, "why", err)
		return Approved{}, err
	}
	approved.Online = f.awaitLink(ctx, room)
	return approved, nil
}

func (f *Fleet) awaitLink(ctx context.Context, room string) bool {
	ctx, cancel := context.WithTimeout(ctx, firstLink)
	defer cancel()
	for {
		linked := f.linked.Next()
		if _, err := f.Terminal(room); err == nil {
			return true
		}
		select {
		case <-linked:
		case <-ctx.Done():
			return false
		}
	}
}
