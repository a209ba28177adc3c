package hub

import (
	"crypto/ed25519"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"comstar/internal/hub/access"
	"comstar/internal/hub/backup"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/datadir"
)

// A store is a data folder that this hub alone has open.
type store struct {
	lock   io.Closer
	db     *sql.DB
	key    ed25519.PrivateKey
	access *hubdb.Store // set by loadAccess
}

func openStore(dir string) (*store, error) {
	lock, err := datadir.Lock(dir, "hub.lock")
	if errors.Is(err, datadir.ErrLocked) {
		return nil, fmt.Errorf("another hub is already running on %s; stop it, or give this one its own --data", dir)
	} else if err != nil {
		return nil, err
	}
	s := &store{lock: lock}
	if err := s.open(dir); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *store) open(dir string) error {
	err := backup.FinishRestore(dir)
	if err != nil {
		return err
	}
	s.db, err = hubdb.Open(filepath.Join(dir, hubdb.FileName))
	if err != nil {
		return err
	}
	s.key, err = loadKey(s.db)
	return err
}

// loadAccess reads the tokens, the terminals and their tickets.
func (h *hub) loadAccess() (err error) {
	h.store.access, err = hubdb.OpenStore(h.store.db, h.Data, h.Log)
	if err != nil {
		return err
	}
	h.tokens, err = access.LoadTokens(h.store.access)
	if err != nil {
		return err
	}
	h.tokens.ForSecretURL = connect.ForHomeAssistant
	h.fleet, err = fleet.Load(h.store.access, h.Log)
	return err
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

func (s *store) publicKey() ed25519.PublicKey { return s.key.Public().(ed25519.PublicKey) }

func (s *store) close() {
	if s.access != nil {
		s.access.Close()
	}
	if s.db != nil {
		_ = s.db.Close()
	}
	_ = s.lock.Close()
}
