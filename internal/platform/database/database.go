// Package database opens comstar's SQLite stores: durable, private and versioned.
package database

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A store that is refused gives an error that wraps one of these.
var (
	ErrDamaged = errors.New("it is damaged")
	ErrNewer   = errors.New("upgrade comstar")
)

// Open opens or creates the store at path. Its format version is the number of
// migrations applied; the rest are applied now, and a newer store is refused
// untouched. A commit has been synced to disk when it returns.
//
// On a full disk the store opens all the same, and reads as if it were migrated.
// Writes then fail until there is room.
func Open(path string, migrations []string) (*sql.DB, error) {
	return open(&connector{path: path, migrations: migrations, owner: true})
}

// Connect opens an existing store of any format, and neither checks nor migrates it.
func Connect(path string) (*sql.DB, error) {
	return open(&connector{path: path})
}

func open(c *connector) (*sql.DB, error) {
	path, err := filepath.Abs(c.path) // SQLite gives ":memory:" and "//host" other meanings
	if err != nil {
		return nil, err
	}
	if c.owner {
		// SQLite would silently open a file that it may not write as read-only.
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		if err == nil {
			_ = file.Close()
		} else if !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	c.path = path
	c.pool = sql.OpenDB(c)
	c.pool.SetMaxOpenConns(1)
	if err := c.pool.Ping(); err != nil {
		_ = c.pool.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return c.pool, nil
}

// Transact commits what change does, unless it fails.
func Transact(db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // a panic too must free the one connection
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Each runs a query and calls scan on every row.
func Each(db *sql.DB, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
