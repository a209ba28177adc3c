// Package journal is the write-ahead log of side effects: an operation is on
// disk before the device acts, and its outcome after.
package journal

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/database"
	"comstar/internal/platform/machine"
)

// Released migrations never change: add to the end. A bridge that is rolled back
// must open its successor's journal, so prefer a new field in the record.
var migrations = []string{`
	CREATE TABLE journal (only INTEGER PRIMARY KEY CHECK (only = 1), id TEXT NOT NULL, uptime INTEGER NOT NULL,
		forgotten INTEGER); -- the uptime of the latest record to have expired
	CREATE TABLE operations (
		seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, fingerprint TEXT NOT NULL,
		state TEXT NOT NULL, uptime INTEGER NOT NULL, record BLOB NOT NULL);
	CREATE INDEX unsettled ON operations (fingerprint) WHERE state IN ('PENDING', 'UNKNOWN');
	CREATE TABLE keys (name TEXT PRIMARY KEY, operation TEXT NOT NULL) WITHOUT ROWID;
	CREATE INDEX keys_by_operation ON keys (operation)`,
}

// A Journal may be used from any goroutine. Its writes return once they are synced.
type Journal struct {
	// ID is new whenever the journal is, as on a card flashed afresh.
	ID string

	db       *sql.DB
	opened   time.Time
	openedAt time.Time     // by the wall clock
	before   time.Duration // uptime when opened

	rushes   atomic.Int32
	arriving sync.RWMutex // read-locked by each rush until its change is waiting

	committing chan struct{} // holds a token during a commit
	// Both are guarded by committing.
	recovered   bool
	interrupted []Operation

	mu      sync.Mutex
	waiting []*change
	problem error // of the latest write
}

// Open opens or creates the journal. What was pending when it was last open
// was sent and not answered: FAILED if idempotent, and otherwise UNKNOWN.
// On a full disk it still opens, for reading, and [Journal.Problem] says so.
func Open(path string) (*Journal, error) {
	db, err := database.Open(path, migrations)
	if err != nil {
		return nil, fmt.Errorf("the journal of side effects: %w", err)
	}
	j := &Journal{ID: rand.Text(), db: db, opened: time.Now(), openedAt: machine.Now(), committing: make(chan struct{}, 1)}
	const identity = "SELECT id, max(uptime, (SELECT coalesce(max(uptime), 0) FROM operations)) FROM journal"
	err = db.QueryRow(identity).Scan(&j.ID, &j.before)
	if err == nil || errors.Is(err, sql.ErrNoRows) {
		j.interrupted, err = j.query("WHERE state IN ('PENDING', 'UNKNOWN') AND state = 'PENDING'")
	}
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("read the journal %s: %w", path, err)
	}
	_ = j.write(func(*sql.Tx) error { return nil }) // recovers, or leaves that to the next write
	return j, nil
}

// recover settles what an earlier run left pending. It is part of the first write that succeeds.
func (j *Journal) recover(tx *sql.Tx) error {
	if _, err := tx.Exec("INSERT OR IGNORE INTO journal VALUES (1, ?, 0, NULL)", j.ID); err != nil {
		return err
	}
	for _, op := range j.interrupted {
		if err := j.save(tx, op, nil); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the file.
func (j *Journal) Close() error { return j.db.Close() }

// uptime is how long the journal has been open, in all. Ages are measured by
// it, since a Pi's clock may jump by decades.
// It is always past before, so that this run's records can be told from earlier ones.
func (j *Journal) uptime() time.Duration { return j.before + 1 + time.Since(j.opened) }

// Problem is why the latest write failed, or nil.
func (j *Journal) Problem() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.problem
}

// Probe makes a write as large as an operation's, and keeps nothing of it.
func (j *Journal) Probe() error {
	probe := Operation{ID: "probe", State: Failed}
	return j.write(func(tx *sql.Tx) error {
		if err := j.save(tx, probe, []string{probe.ID}); err != nil {
			return err
		}
		return remove(tx, probe.ID)
	})
}
