package journal

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"comstar/internal/platform/database"
)

// ErrPartlyMerged means that the replaced journal is damaged or newer, and that only what could be read of it was merged.
var ErrPartlyMerged = errors.New("the replaced journal could not be read whole")

// Merge adds to the journal at path, which comes from a backup, all that the journal which it replaces knows.
// Neither may be open. Of an operation in both, the replaced journal's record and keys win, unless the
// backup's is further along. Every record keeps the age that it had in its own journal.
func Merge(path, replacedPath string) error {
	db, err := database.Open(path, migrations)
	if err != nil {
		return err
	}
	defer db.Close()
	replaced, err := database.Connect(replacedPath)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrPartlyMerged, err)
	}
	defer replaced.Close()
	var version int
	err = replaced.QueryRow("PRAGMA user_version").Scan(&version)
	if err != nil || version < 1 || version > len(migrations) {
		return errors.Join(fmt.Errorf("%w: its format is version %d", ErrPartlyMerged, version), err)
	}
	m := &merger{replaced: replaced, keys: map[string][]string{}}
	if err := database.Transact(db, m.merge); err != nil {
		return fmt.Errorf("merge the journals: %w", err)
	}
	if m.unread != nil {
		return fmt.Errorf("%w: %w", ErrPartlyMerged, m.unread)
	}
	return nil
}

type merger struct {
	replaced *sql.DB
	unread   error // the first failure to read it

	keys    map[string][]string // the replaced journal's, by operation
	allKeys bool
	won     []string      // the operations whose record is now the replaced journal's
	now     time.Duration // the merged journal's uptime
	shift   time.Duration // added to the replaced journal's uptimes
}

// A storedRow is an operation, with its record left as it is.
type storedRow struct {
	id, fingerprint string
	state           State
	uptime          time.Duration
	record          []byte
}

func (m *merger) merge(tx *sql.Tx) error {
	if err := m.alignUptimes(tx); err != nil {
		return err
	}
	m.readKeys()
	var writeErr error
	err := database.Each(m.replaced, func(rows *sql.Rows) error {
		var row storedRow
		if err := rows.Scan(&row.id, &row.fingerprint, &row.state, &row.uptime, &row.record); err != nil {
			return err
		}
		writeErr = m.mergeOperation(tx, row)
		return writeErr
	}, "SELECT id, fingerprint, state, uptime, record FROM operations ORDER BY seq")
	if writeErr != nil {
		return writeErr
	}
	m.noteUnread(err)
	return m.mergeKeys(tx)
}

func (m *merger) noteUnread(err error) {
	if m.unread == nil {
		m.unread = err
	}
}

// alignUptimes moves the journal that has run for less time forward, so that both end now.
func (m *merger) alignUptimes(tx *sql.Tx) error {
	const uptime = "SELECT max((SELECT coalesce(max(uptime), 0) FROM journal), (SELECT coalesce(max(uptime), 0) FROM operations))"
	var ours, theirs time.Duration
	if err := tx.QueryRow(uptime).Scan(&ours); err != nil {
		return err
	}
	if err := m.replaced.QueryRow(uptime).Scan(&theirs); err != nil {
		m.noteUnread(err)
		theirs = 0 // which makes each of its records new
	}
	now := max(ours, theirs)
	m.now, m.shift = now, now-theirs
	if _, err := tx.Exec("UPDATE operations SET uptime = uptime + ?1 WHERE ?1 > 0", now-ours); err != nil {
		return err
	}
	if _, err := tx.Exec("UPDATE journal SET uptime = ?, forgotten = forgotten + ?", now, now-ours); err != nil {
		return err
	}
	var id string
	var forgotten sql.NullInt64
	err := m.replaced.QueryRow("SELECT id, min(forgotten + ?, ?) FROM journal", m.shift, now).Scan(&id, &forgotten)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		m.noteUnread(err)
		return nil
	}
	_, err = tx.Exec(`INSERT INTO journal VALUES (1, ?1, ?2, ?3)
		ON CONFLICT DO UPDATE SET id = ?1, forgotten = coalesce(max(forgotten, ?3), forgotten, ?3)`, id, now, forgotten)
	return err
}

func (m *merger) readKeys() {
	err := database.Each(m.replaced, func(rows *sql.Rows) error {
		var name, operation string
		if err := rows.Scan(&name, &operation); err != nil {
			return err
		}
		m.keys[operation] = append(m.keys[operation], name)
		return nil
	}, "SELECT name, operation FROM keys")
	m.allKeys = err == nil
	m.noteUnread(err)
}

func (m *merger) mergeOperation(tx *sql.Tx, row storedRow) error {
	ours := Pending
	err := tx.QueryRow("SELECT state FROM operations WHERE id = ?", row.id).Scan(&ours)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if progress(ours) > progress(row.state) {
		return nil
	}
	m.won = append(m.won, row.id)
	_, err = tx.Exec(`INSERT INTO operations (id, fingerprint, state, uptime, record) VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT (id) DO UPDATE SET fingerprint = ?2, state = ?3, uptime = ?4, record = ?5`,
		row.id, row.fingerprint, row.state, min(row.uptime+m.shift, m.now), row.record)
	if err != nil || !m.allKeys {
		return err
	}
	_, err = tx.Exec("DELETE FROM keys WHERE operation = ?", row.id)
	return err
}

func progress(state State) int {
	switch state {
	case Pending:
		return 0
	case Unknown:
		return 1
	}
	return 2
}

// mergeKeys never points a key away from an operation that may have happened to one that failed, which would free it.
func (m *merger) mergeKeys(tx *sql.Tx) error {
	for _, operation := range m.won {
		for _, name := range m.keys[operation] {
			_, err := tx.Exec(`INSERT INTO keys VALUES (?1, ?2) ON CONFLICT DO UPDATE SET operation = ?2
				WHERE (SELECT state FROM operations WHERE id = ?2) != 'FAILED'
					OR (SELECT state FROM operations WHERE id = keys.operation) = 'FAILED'`, name, operation)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
