package database

import (
	"context"
	"database/sql/driver"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"
)

// check returns the store's format version, and refuses one that is newer. The first time, it also looks for damage.
func (c *connector) check(conn driver.Conn) (int, error) {
	version, err := queryValue[int64](conn, "PRAGMA user_version")
	switch {
	case err != nil:
		return 0, err
	case version < 0:
		return 0, damaged("its format version is negative")
	case int(version) > len(c.migrations):
		return 0, fmt.Errorf("its format is version %d, and this release reads up to %d; %w", version, len(c.migrations), ErrNewer)
	case c.checked:
		return int(version), nil
	}
	verdict, err := queryValue[string](conn, "PRAGMA quick_check(1)")
	if err != nil {
		return 0, err
	}
	if verdict != "ok" {
		return 0, damaged(verdict)
	}
	c.checked = true
	return int(version), nil
}

// migrate may leave a transaction open if it fails, so the caller then closes conn.
func migrate(conn driver.Conn, version int, migrations []string) error {
	for ; version < len(migrations); version++ {
		err := exec(conn, fmt.Sprintf("BEGIN; %s\n; PRAGMA user_version=%d; COMMIT", migrations[version], version+1))
		if err != nil {
			return fmt.Errorf("migrate to format %d: %w", version+1, err)
		}
	}
	return nil
}

func damaged(how string) error {
	return fmt.Errorf("%w (%s) and has been left as it is; restore it from a backup, or move it aside to start afresh", ErrDamaged, how)
}

// diagnose does not call a store damaged that is only locked, or on a full disk.
func diagnose(err error) error {
	switch codeOf(err) {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return damaged(err.Error())
	}
	return err
}

func exec(conn driver.Conn, statements string) error {
	_, err := conn.(driver.ExecerContext).ExecContext(context.Background(), statements, nil)
	return err
}

// queryValue runs a query that gives one column, and returns its first row.
func queryValue[T int64 | string](conn driver.Conn, query string) (value T, _ error) {
	rows, err := conn.(driver.QueryerContext).QueryContext(context.Background(), query, nil)
	if err != nil {
		return value, err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	err = rows.Next(row)
	value, _ = row[0].(T)
	return value, err
}
