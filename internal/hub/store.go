package hub

import (
	"crypto/ed25519"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"

	"comstar/internal/hub/backup"
	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/datadir"
)

// lockData keeps other hubs out of a data folder, and finishes any restore of it.
func lockData(dir string) (io.Closer, error) {
	lock, err := datadir.Lock(dir, "hub.lock")
	if errors.Is(err, datadir.ErrLocked) {
		return nil, fmt.Errorf("another hub is already running on %s; stop it, or give this one its own --data", dir)
	} else if err != nil {
		return nil, err
	}
	if err := backup.FinishRestore(dir); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// withStore keeps a locked folder's store open while use runs.
func withStore(dir string, log *slog.Logger, use func(*hubdb.Store) error) error {
	db, err := hubdb.Open(filepath.Join(dir, hubdb.FileName))
	if err != nil {
		return err
	}
	defer db.Close()
	store, err := hubdb.OpenStore(db, dir, log)
	if err != nil {
		return err
	}
	defer store.Close()
	return use(store)
}

// loadKey writes only at the first start, since a later one may find the disk full.
func loadKey(db *sql.DB) (ed25519.PrivateKey, error) {
	var seed []byte
	err := db.QueryRow("SELECT seed FROM identity").Scan(&seed)
	if err == nil {
		return ed25519.NewKeyFromSeed(seed), nil
	}
	if !errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("read the hub's key: %w", err)
	}
	seed = make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed)
	if _, err := db.Exec("INSERT INTO identity VALUES (1, ?)", seed); err != nil {
		return nil, fmt.Errorf("store the new hub's key: %w; check that the data folder's disk has room", err)
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

func (h *hub) publicKey() ed25519.PublicKey { return h.key.Public().(ed25519.PublicKey) }
