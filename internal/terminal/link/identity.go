package link

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/jsonfile"
	"comstar/tunnel"
)

// IdentityFile, in the data folder, holds the terminal's key and its pairing.
const IdentityFile, identityFormat = "identity.json", 1

type identity struct {
	jsonfile.Format
	Seed    []byte          `json:"seed"`
	Pairing *tunnel.Pairing `json:"pairing,omitempty"`
}

func loadIdentity(dir string) (id identity, err error) {
	path := filepath.Join(dir, IdentityFile)
	err = jsonfile.Load(path, identityFormat, &id)
	if err == nil && id.Version != 0 && len(id.Seed) != ed25519.SeedSize {
		err = jsonfile.Damaged(path, errors.New("it holds no key"))
	}
	return id, err
}

// Restore loads the pairing. After damage there is none, so that the terminal's own services work and a new ticket is taken.
func (l *Link) Restore() error {
	id, err := loadIdentity(l.Room.Data)
	if !errors.Is(err, jsonfile.ErrDamaged) {
		l.update(func() { l.identity = id })
		return err
	}
	path := filepath.Join(l.Room.Data, IdentityFile)
	if jsonfile.SetAside(path) != nil {
		return err
	}
	l.Log.Error("the terminal's key was damaged, and is set aside; pair it again", "file", path+".damaged")
	l.update(func() { l.keyDamaged = true })
	return nil
}

// Pair is bridge.Pair.
func Pair(ctx context.Context, dir, ticketText string) (room string, _ error) {
	ticket, err := tunnel.ParseTicket(ticketText)
	if err != nil {
		return "", err
	}
	if err := datadir.MkdirAll(dir); err != nil {
		return "", fmt.Errorf("make the data folder: %w; choose another with --data", err)
	}
	room, err = redeem(ctx, dir, ticket, &dialer{})
	if err == nil {
		_ = os.Remove(filepath.Join(dir, TicketFile)) // an older ticket must not undo this pairing
	}
	return room, err
}

func redeem(ctx context.Context, dir string, ticket tunnel.Ticket, dialer *dialer) (room string, _ error) {
	id, err := loadIdentity(dir)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, IdentityFile)
	if id.Seed == nil {
		// The key is on disk before the hub sees it, so that a power cut cannot strand the ticket.
		id.Version, id.Seed = identityFormat, make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(id.Seed)
		if err := jsonfile.Save(path, id); err != nil {
			return "", err
		}
	}
	pairing, err := dialer.with(id.Seed).Pair(ctx, ticket)
	if err != nil {
		return "", fmt.Errorf("pair: %w", err)
	}
	id.Pairing = &pairing
	return pairing.Room, jsonfile.Save(path, id)
}
