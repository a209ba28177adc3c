// Package hubdb is the hub's store. Every change to tokens, tickets and pairings
// goes through [Store], which writes its audit line and remembers what was revoked.
package hubdb

import (
	"database/sql"

	"comstar/internal/platform/database"
)

// FileName is the store's name in the data folder.
const FileName = "hub.db"

// Version is the store's format.
const Version = len(migrations)

// Released migrations never change: add to the end.
var migrations = [...]string{`
	CREATE TABLE identity (id INTEGER PRIMARY KEY CHECK (id = 1), seed BLOB NOT NULL CHECK (length(seed) = 32));
	CREATE TABLE tokens (id TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE CHECK (length(hash) = 32), record BLOB NOT NULL);
	CREATE TABLE terminals (room TEXT PRIMARY KEY, name TEXT NOT NULL, key BLOB NOT NULL UNIQUE, paired INTEGER NOT NULL, offer BLOB);
	CREATE TABLE tool_names (name TEXT PRIMARY KEY, provider TEXT NOT NULL, room TEXT NOT NULL, tool TEXT NOT NULL);
	CREATE TABLE invites (hash BLOB PRIMARY KEY CHECK (length(hash) = 32), room TEXT NOT NULL, name TEXT NOT NULL, expires INTEGER NOT NULL, used_by BLOB)`,

	`CREATE TABLE tombstones (id BLOB PRIMARY KEY CHECK (length(id) = 32)) WITHOUT ROWID;

	-- These are NULL in a row from format 1, whose revocation may have left no tombstone.
	ALTER TABLE tokens ADD COLUMN created INTEGER;
	ALTER TABLE invites ADD COLUMN created INTEGER;
	ALTER TABLE terminals ADD COLUMN pairing BLOB;

	-- What one restore leaves for the next: see package backup.
	CREATE TABLE restored (id BLOB PRIMARY KEY CHECK (length(id) = 32), displaced INTEGER NOT NULL) WITHOUT ROWID;
	CREATE TABLE restore_gap (only INTEGER PRIMARY KEY CHECK (only = 1), since INTEGER NOT NULL, until INTEGER NOT NULL);

	-- Format 1 kept a ticket usable after a later one had paired its room.
	DELETE FROM invites WHERE used_by IS NULL
		AND rowid < (SELECT max(used.rowid) FROM invites AS used WHERE used.room = invites.room AND used.used_by IS NOT NULL)`,

	// A release that reads only format 2 would take an expired token for a good one. Times are Unix milliseconds.
	`ALTER TABLE tokens ADD COLUMN last_used INTEGER;

	-- A token that expires ends at this time, or once the hub has run for so many more milliseconds.
	ALTER TABLE tokens ADD COLUMN expires INTEGER;
	ALTER TABLE tokens ADD COLUMN remaining INTEGER;

	-- The serial numbers of an OAuth grant's refresh tokens: the last that was used, and the last that was given out.
	ALTER TABLE tokens ADD COLUMN refresh_used INTEGER NOT NULL DEFAULT 0;
	ALTER TABLE tokens ADD COLUMN refresh_issued INTEGER NOT NULL DEFAULT 0;

	-- See package roomid.
	CREATE TABLE room_ids (room TEXT PRIMARY KEY, id TEXT NOT NULL, former INTEGER NOT NULL) WITHOUT ROWID`,

	// The latest time that OAuth's clock has shown.
	`CREATE TABLE oauth_clock (only INTEGER PRIMARY KEY CHECK (only = 1), reached INTEGER NOT NULL)`,
}

// Open opens or creates hub.db at path.
func Open(path string) (*sql.DB, error) { return database.Open(path, migrations[:]) }
