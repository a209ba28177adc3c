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
	batchRows = 16
	// scanRows are looked through in one query, since nothing else can use the journal meanwhile.
	scanRows = 256
	// shrinkPages is how many pages must be unused before the file is rewritten.
	shrinkPages = 256
)

// Expire drops the records that have been settled for longer than keep, and gives their space back.
// Time since the last call is forgotten in a crash, which only keeps records longer.
func (j *Journal) Expire(keep time.Duration) error {
	now := j.uptime()
	if err := j.drop(true, 0, "state NOT IN ('PENDING', 'UNKNOWN') AND uptime < ?", now-keep); err != nil {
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
	const keyIsFree = " AND fingerprint != ? AND json_extract(CAST(record AS TEXT), '$.spent') IS NULL"
	if err := j.drop(false, MaxFailed, "state = 'FAILED'"+keyIsFree, Tombstone); err != nil {
		return err
	}
	return j.drop(false, MaxKeyless, "state = 'COMMITTED' AND NOT EXISTS (SELECT 1 FROM keys WHERE operation = operations.id)")
}

// matching lists the records that meet a condition, newest first, but for the first few to spare.
func (j *Journal) matching(spare int, condition string, args ...any) (rows []row, _ error) {
	var last, span int
	const extent = `SELECT coalesce(newest, 0), coalesce(newest - oldest + 1, 0)
		FROM (SELECT (SELECT max(seq) FROM operations) AS newest, (SELECT min(seq) FROM operations) AS oldest)`
	if err := j.db.QueryRow(extent).Scan(&last, &span); err != nil || span <= spare {
		return nil, err
	}
	collect := func(found *sql.Rows) error {
		if spare > 0 {
			spare--
			return nil
		}
		var r row
		err := found.Scan(&r.id, &r.uptime)
		rows = append(rows, r)
		return err
	}
	query := "SELECT id, uptime FROM operations WHERE seq > ? AND seq <= ? AND " + condition + " ORDER BY seq DESC"
	const step = "SELECT coalesce((SELECT seq FROM operations WHERE seq <= ? ORDER BY seq DESC LIMIT 1 OFFSET ?), 0)"
	for last > 0 {
		var next int
		if err := j.db.QueryRow(step, last, scanRows).Scan(&next); err != nil {
			return nil, err
		}
		if err := database.Each(j.db, collect, query, append([]any{next, last}, args...)...); err != nil {
			return nil, err
		}
		last = next
	}
	return rows, nil
}

// drop removes the records that are [Journal.matching]. With forgets, [Journal.Remembers] learns of it.
func (j *Journal) drop(forgets bool, spare int, condition string, args ...any) error {
	rows, err := j.matching(spare, condition, args...)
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
