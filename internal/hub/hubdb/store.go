package hubdb

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"comstar/internal/platform/database"
)

const (
	// retryInterval is how often a write that the disk refused is tried again.
	retryInterval = 5 * time.Second
	// spareSlots are reserved on top of one for each token, ticket and pairing.
	spareSlots = 64
)

// A Store is hub.db, and the revocations file beside it.
type Store struct {
	DB *sql.DB

	log  *slog.Logger
	file *revocationFile

	mu        sync.Mutex
	revoked   map[ID]bool
	notInDB   []ID
	notInFile []ID
	retry     *time.Timer
	closed    bool
}

// OpenStore joins the revocations file of a data folder to its hub.db. The caller holds the folder's lock.
func OpenStore(db *sql.DB, dir string, log *slog.Logger) (*Store, error) {
	file := &revocationFile{dir: dir}
	filed, err := file.read()
	if err != nil {
		return nil, err
	}
	marked, err := file.markers()
	if err != nil {
		return nil, err
	}
	stored, err := ReadIDs(db, "SELECT id FROM tombstones")
	if err != nil {
		return nil, fmt.Errorf("read the revocations in %s: %w", FileName, err)
	}
	s := &Store{DB: db, log: log, file: file, revoked: setOf(slices.Concat(stored, filed, marked))}
	inDB, inFile := setOf(stored), setOf(filed)
	for id := range s.revoked {
		if !inDB[id] {
			s.notInDB = append(s.notInDB, id)
		}
		if !inFile[id] {
			s.notInFile = append(s.notInFile, id)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.flush()
	return s, nil
}

// ReadIDs runs a query that gives one id a row. With an error, it returns those that came before.
func ReadIDs(db *sql.DB, query string) (ids []ID, _ error) {
	err := database.Each(db, func(rows *sql.Rows) error {
		var id ID
		if err := rows.Scan(&id); err != nil {
			return err
		}
		ids = append(ids, id)
		return nil
	}, query)
	return ids, err
}

func setOf(ids []ID) map[ID]bool {
	set := make(map[ID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// Close makes a last try at what the disk has refused. It leaves DB open.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.retry == nil {
		return
	}
	s.retry.Stop()
	s.retry = nil
	if err := s.flush(); err != nil {
		s.log.Error("the latest revocations could not be stored; after the next start, check the tokens and terminals", "why", err)
	}
}

// Revoked must be asked of every row that is read, since a full disk keeps a revoked one from being deleted.
func (s *Store) Revoked(id ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revoked[id]
}

// Commit makes changes that grant something, together with those that they end: all, or none if it fails.
func (s *Store) Commit(write func(*sql.Tx) error, changes ...Change) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ended := endedBy(changes)
	err := database.Transact(s.DB, func(tx *sql.Tx) error {
		if err := write(tx); err != nil {
			return err
		}
		return deleteRevoked(tx, ended)
	})
	if err != nil {
		return fmt.Errorf("%w; check that the hub's disk has room", err)
	}
	for _, id := range ended {
		s.revoked[id] = true
	}
	s.notInFile = append(s.notInFile, ended...)
	Audit(s.log, changes...)
	_ = s.flush()
	return nil
}

// Revoke makes changes that only end something. They count even if it fails, but may then not outlast the hub.
func (s *Store) Revoke(changes ...Change) error {
	Audit(s.log, changes...)
	if err := s.AddTombstones(endedBy(changes)); err != nil {
		return fmt.Errorf("it is in effect, but could not be stored: %w; free some space before the hub restarts, and it will be", err)
	}
	return nil
}

// AddTombstones is Revoke for what has had its audit line elsewhere.
func (s *Store) AddTombstones(ids []ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		if !s.revoked[id] {
			s.revoked[id] = true
			s.notInDB = append(s.notInDB, id)
			s.notInFile = append(s.notInFile, id)
		}
	}
	return s.flush()
}

func endedBy(changes []Change) (ids []ID) {
	for _, change := range changes {
		if change.Action.ends() {
			ids = append(ids, change.ID)
		}
	}
	return ids
}

// flush writes each revocation wherever it is missing, and tries again later if any write fails.
// It returns an error only if one may be nowhere on the disk.
func (s *Store) flush() error {
	fileErr := s.flushFile()
	var markerErr error
	if fileErr != nil {
		markerErr = s.file.mark(s.notInFile)
	}
	dbErr := s.flushDB()
	reserveErr := s.reserve()
	if errors.Join(fileErr, dbErr, reserveErr) != nil {
		s.retryLater()
	}
	if markerErr != nil && dbErr != nil {
		return fileErr
	}
	return nil
}

func (s *Store) flushFile() error {
	err := s.file.add(s.notInFile)
	if err == nil {
		s.notInFile = nil
	}
	return err
}

func (s *Store) flushDB() error {
	if len(s.notInDB) == 0 {
		return nil
	}
	err := database.Transact(s.DB, func(tx *sql.Tx) error { return deleteRevoked(tx, s.notInDB) })
	if err == nil {
		s.notInDB = nil
	}
	return err
}

// reserve keeps room in the file to revoke everything.
func (s *Store) reserve() error {
	const count = "SELECT (SELECT count(*) FROM tokens) + (SELECT count(*) FROM terminals) + (SELECT count(*) FROM invites)"
	var revocable int
	if err := s.DB.QueryRow(count).Scan(&revocable); err != nil {
		return err
	}
	return s.file.reserve(revocable + spareSlots)
}

func (s *Store) retryLater() {
	if s.retry != nil || s.closed {
		return
	}
	s.retry = time.AfterFunc(retryInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.retry = nil
		if !s.closed {
			_ = s.flush()
		}
	})
}

// deleteRevoked swaps rows for tombstones. A used ticket's row stays, to tell its terminal so.
func deleteRevoked(tx *sql.Tx, ids []ID) error {
	for _, id := range ids {
		_, err := tx.Exec(`
			INSERT OR IGNORE INTO tombstones VALUES (?1);
			DELETE FROM tokens WHERE hash = ?1;
			DELETE FROM terminals WHERE coalesce(pairing, key) = ?1;
			DELETE FROM invites WHERE hash = ?1 AND used_by IS NULL`, id)
		if err != nil {
			return err
		}
	}
	return nil
}
