// Package database opens comstar's SQLite stores: durable, private and versioned.
package database

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Open opens or creates the store at path. Its format version is the number of
// migrations applied; the rest are applied now, and a newer store is refused
// untouched. A commit has been synced to disk when it returns.
func Open(path string, migrations []string) (*sql.DB, error) {
	path, err := filepath.Abs(path) // SQLite gives ":memory:" and "//host" other meanings
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+
		"?_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)&_pragma=secure_delete(FAST)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(db, migrations); err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return db, nil
}

func damaged(how string) error {
	return fmt.Errorf("it is damaged (%s) and has been left as it is; restore it from a backup, or move it aside to start afresh", how)
}

// diagnose does not call a store damaged that is only locked, or on a full disk.
func diagnose(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		if code := failure.Code() & 0xff; code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB {
			return damaged(err.Error())
		}
	}
	return err
}

func migrate(db *sql.DB, migrations []string) error {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return diagnose(err)
	}
	if version < 0 {
		return damaged("its format version is negative")
	}
	if version > len(migrations) {
		return fmt.Errorf("its format is version %d, and this release reads up to %d; upgrade comstar", version, len(migrations))
	}
	var verdict string
	if err := db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return diagnose(err)
	} else if verdict != "ok" {
		return damaged(verdict)
	}
	if _, err := db.Exec("PRAGMA journal_mode=WAL"); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		err := Transact(db, func(tx *sql.Tx) error {
			_, err := tx.Exec(fmt.Sprintf("%s; PRAGMA user_version=%d", migrations[version], version+1))
			return err
		})
		if err != nil {
			return fmt.Errorf("migrate to format %d: %w", version+1, err)
		}
	}
	return nil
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
