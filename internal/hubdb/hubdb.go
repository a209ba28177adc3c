// Package hubdb holds the schema of the hub's store.
package hubdb

import (
	"database/sql"

	"comstar/internal/database"
)

// Open opens or creates hub.db at path. Released migrations never change: add to the end.
func Open(path string) (*sql.DB, error) {
	return database.Open(path, []string{`
	CREATE TABLE identity (id INTEGER PRIMARY KEY CHECK (id = 1), seed BLOB NOT NULL CHECK (length(seed) = 32));
	CREATE TABLE tokens (id TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE CHECK (length(hash) = 32), record BLOB NOT NULL);
	CREATE TABLE terminals (room TEXT PRIMARY KEY, name TEXT NOT NULL, key BLOB NOT NULL UNIQUE, paired INTEGER NOT NULL, offer BLOB);
	CREATE TABLE tool_names (name TEXT PRIMARY KEY, provider TEXT NOT NULL, room TEXT NOT NULL, tool TEXT NOT NULL);
	CREATE TABLE invites (hash BLOB PRIMARY KEY CHECK (length(hash) = 32), room TEXT NOT NULL, name TEXT NOT NULL, expires INTEGER NOT NULL, used_by BLOB)`,
	})
}
