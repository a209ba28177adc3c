// Package journal is the write-ahead log of side effects: an operation is on
// disk before the device acts, and its outcome after.
package journal

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"sync"
	"time"

	"comstar/internal/database"
)

// Released migrations never change: add to the end.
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

	db     *sql.DB
	opened time.Time
	before time.Duration // uptime when opened

	committing sync.Mutex
	mu         sync.Mutex
	waiting    []*change
}

type change struct {
	apply func(*sql.Tx) error
	done  bool
	err   error
}

// Open opens or creates the journal. What was pending when it was last open
// was sent and not answered: FAILED if idempotent, and otherwise UNKNOWN.
func Open(path string) (*Journal, error) {
	db, err := database.Open(path, migrations)
	if err != nil {
		return nil, fmt.Errorf("the journal of side effects: %w", err)
	}
	j := &Journal{db: db, opened: time.Now()}
	if err := j.load(); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("recover the journal %s: %w", path, err)
	}
	return j, nil
}

func (j *Journal) load() error {
	if _, err := j.db.Exec("INSERT OR IGNORE INTO journal VALUES (1, ?, 0, NULL)", rand.Text()); err != nil {
		return err
	}
	if err := j.db.QueryRow("SELECT id, max(uptime, (SELECT coalesce(max(uptime), 0) FROM operations)) FROM journal").Scan(&j.ID, &j.before); err != nil {
		return err
	}
	pending, err := j.query("WHERE state IN ('PENDING', 'UNKNOWN') AND state = 'PENDING'")
	if err != nil {
		return err
	}
	return database.Transact(j.db, func(tx *sql.Tx) error {
		for _, op := range pending {
			op.State, op.Cause = Unknown, "comstar stopped before the device answered"
			if op.Idempotent {
				op.State = Failed
			}
			if err := j.update(tx, op); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close closes the file.
func (j *Journal) Close() error { return j.db.Close() }

// uptime is how long the journal has been open, in all. Ages are measured by
// it, since a Pi's clock may jump by decades.
func (j *Journal) uptime() time.Duration { return j.before + time.Since(j.opened) }

// Expire drops the records that have been settled for longer than keep. Time
// since the last call is forgotten in a crash, which only keeps records longer.
func (j *Journal) Expire(keep time.Duration) error {
	return j.write(func(tx *sql.Tx) error {
		const expired = "FROM operations WHERE state IN ('COMMITTED', 'FAILED') AND uptime < ?"
		now := j.uptime()
		if _, err := tx.Exec("UPDATE journal SET forgotten = coalesce((SELECT max(uptime) "+expired+"), forgotten)", now-keep); err != nil {
			return err
		}
		if _, err := tx.Exec("DELETE FROM keys WHERE operation IN (SELECT id "+expired+")", now-keep); err != nil {
			return err
		}
		if _, err := tx.Exec("DELETE "+expired, now-keep); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE journal SET uptime = ?", now)
		return err
	})
}

// Remembers reports whether every record younger than age is still here.
func (j *Journal) Remembers(age time.Duration) (whole bool, err error) {
	err = j.db.QueryRow("SELECT forgotten IS NULL OR forgotten < ? FROM journal", j.uptime()-max(age, 0)).Scan(&whole)
	return whole, err
}

// write commits a change together with all that arrived during the last commit, so that they share one sync.
func (j *Journal) write(apply func(*sql.Tx) error) error {
	mine := &change{apply: apply}
	j.mu.Lock()
	j.waiting = append(j.waiting, mine)
	j.mu.Unlock()

	j.committing.Lock()
	defer j.committing.Unlock()
	if mine.done {
		return mine.err
	}
	j.mu.Lock()
	batch := j.waiting
	j.waiting = nil
	j.mu.Unlock()
	err := database.Transact(j.db, func(tx *sql.Tx) error {
		for _, c := range batch {
			if err := c.apply(tx); err != nil {
				return err
			}
		}
		return nil
	})
	for _, c := range batch {
		c.done, c.err = true, err
	}
	return err
}
