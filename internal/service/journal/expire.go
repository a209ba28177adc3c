package journal

import (
	"database/sql"
	"time"

	"comstar/internal/platform/database"
)

// How many records are kept as mere history: those that no key or retry can lead to.
const (
	MaxFailed  = 500
	MaxKeyless = 50_000
)

const (
	// batchRows are removed in one transaction, or fewer if the disk has no room for that.
	batchRows = 64
	// shrinkPages is how many pages must be unused before the file is rewritten.
	shrinkPages = 256
)

// Expire drops the records that have been settled for longer than keep, and gives their space back.
// Time since the last call is forgotten in a crash, which only keeps records longer.
func (j *Journal) Expire(keep time.Duration) error {
	now := j.uptime()
	if err := j.drop(true, "WHERE state NOT IN ('PENDING', 'UNKNOWN') AND uptime < ?", now-keep); err != nil {
		return err
	}
	j.checkpoint()
	err := j.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE journal SET uptime = ?", now)
		return err
	})
	if err != nil {
		return err
	}
	return j.shrink()
}

// Trim drops the oldest history past [MaxFailed] and [MaxKeyless].
func (j *Journal) Trim() error {
	const oldest = " ORDER BY seq DESC LIMIT -1 OFFSET ?"
	const keyIsFree = " AND fingerprint != ? AND json_extract(CAST(record AS TEXT), '$.spent') IS NULL"
	if err := j.drop(false, "WHERE state = 'FAILED'"+keyIsFree+oldest, Tombstone, MaxFailed); err != nil {
		return err
	}
	return j.drop(false, "WHERE state = 'COMMITTED' AND id NOT IN (SELECT operation FROM keys)"+oldest, MaxKeyless)
}

// drop removes the records that a clause selects. With forgets, [Journal.Remembers] learns of it.
func (j *Journal) drop(forgets bool, clause string, args ...any) error {
	var rows []row
	err := database.Each(j.db, func(found *sql.Rows) error {
		var r row
		err := found.Scan(&r.id, &r.uptime)
		rows = append(rows, r)
		return err
	}, "SELECT id, uptime FROM operations "+clause, args...)
	if err != nil {
		return err
	}
	for size := batchRows; len(rows) > 0; {
		batch := rows[:min(size, len(rows))]
		removeBatch := func(tx *sql.Tx) error { return removeAll(tx, batch, forgets) }
		err := j.write(removeBatch)
		if err != nil {
			err = j.write(removeBatch) // the failure has emptied SQLite's log
		}
		switch {
		case err == nil:
			rows = rows[len(batch):]
		case size == 1:
			return err
		default:
			size /= 2
		}
	}
	return nil
}

type row struct {
	id     string
	uptime time.Duration
}

func removeAll(tx *sql.Tx, rows []row, forgets bool) error {
	var latest time.Duration
	for _, r := range rows {
		latest = max(latest, r.uptime)
		if err := remove(tx, r.id); err != nil {
			return err
		}
	}
	if !forgets {
		return nil
	}
	_, err := tx.Exec("UPDATE journal SET forgotten = max(coalesce(forgotten, 0), ?)", latest)
	return err
}

// shrink rewrites a file that is mostly unused.
func (j *Journal) shrink() error {
	var pages, unused int
	err := j.db.QueryRow("SELECT * FROM pragma_page_count, pragma_freelist_count").Scan(&pages, &unused)
	if err != nil || unused < max(shrinkPages, pages/2) {
		return err
	}
	j.checkpoint()
	if _, err := j.db.Exec("VACUUM"); err != nil {
		return err
	}
	_, err = j.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// Remembers reports whether every record younger than age is still here.
func (j *Journal) Remembers(age time.Duration) (whole bool, err error) {
	err = j.db.QueryRow("SELECT forgotten IS NULL OR forgotten < ? FROM journal", j.uptime()-max(age, 0)).Scan(&whole)
	return whole, err
}
