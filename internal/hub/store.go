package hub

import (
	"crypto/ed25519"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"comstar/internal/datadir"
	"comstar/internal/hubdb"
)

// A store is a data folder that this hub alone has open.
type store struct {
	lock io.Closer
	db   *sql.DB
	key  ed25519.PrivateKey
}

func openStore(dir string) (*store, error) {
	lock, err := datadir.Lock(dir, "hub.lock")
	if errors.Is(err, datadir.ErrLocked) {
		return nil, fmt.Errorf("another hub is already running on %s; stop it, or give this one its own --data", dir)
	} else if err != nil {
		return nil, err
	}
	s := &store{lock: lock}
	if s.db, err = hubdb.Open(filepath.Join(dir, "hub.db")); err != nil {
		_ = s.lock.Close()
		return nil, err
	}
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed)
	if _, err = s.db.Exec("INSERT OR IGNORE INTO identity VALUES (1, ?)", seed); err == nil {
		err = s.db.QueryRow("SELECT seed FROM identity").Scan(&seed)
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("read the hub's key: %w", err)
	}
	s.key = ed25519.NewKeyFromSeed(seed)
	return s, nil
}

func (s *store) publicKey() ed25519.PublicKey { return s.key.Public().(ed25519.PublicKey) }

func (s *store) close() {
	_ = s.db.Close()
	_ = s.lock.Close()
}
