package datasync

import (
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"comstar/internal/platform/database"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

const (
	// maxBatchBytes bounds the records of one batch.
	maxBatchBytes = 512 << 10
	// keptKeys is how many of the latest operations' keys are remembered.
	keptKeys = 100_000
)

// A record moves from records into the one batch, and leaves once that is acknowledged.
// Keys knows every operation since totals.certain_since; accepted = 0 bars one for good.
const schema = `
CREATE TABLE records (seq INTEGER PRIMARY KEY AUTOINCREMENT, body BLOB NOT NULL);
CREATE TABLE batch (key TEXT NOT NULL, body BLOB NOT NULL, records INTEGER NOT NULL, bytes INTEGER NOT NULL);
CREATE TABLE keys (seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, accepted INTEGER NOT NULL, at INTEGER NOT NULL);
CREATE TABLE totals (queued INTEGER NOT NULL, bytes INTEGER NOT NULL, uploaded INTEGER NOT NULL, last_upload TEXT NOT NULL, certain_since INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0, 0, '', CAST(unixepoch('subsec') * 1000 AS INTEGER))`

type queue struct {
	db                   *sql.DB
	maxRecords, maxBytes int64
}

type totals struct {
	Queued     int64  `json:"queued"`
	Bytes      int64  `json:"queued_bytes"`
	Uploaded   int64  `json:"uploaded"`
	LastUpload string `json:"last_upload,omitempty"`
	Problem    string `json:"problem,omitempty"`
}

// A batch is sent byte for byte the same until it is acknowledged.
type batch struct {
	key            string
	body           []byte // the records, as a JSON array
	records, bytes int64
}

func (q queue) totals() (t totals, err error) {
	err = q.db.QueryRow("SELECT queued, bytes, uploaded, last_upload FROM totals").Scan(&t.Queued, &t.Bytes, &t.Uploaded, &t.LastUpload)
	return t, err
}

// add queues a record, unless its key has been seen.
func (q queue) add(key string, data json.RawMessage) error {
	body, err := json.Marshal(struct {
		ID       string          `json:"id"`
		QueuedAt time.Time       `json:"queued_at"`
		Data     json.RawMessage `json:"data"`
	}{key, time.Now().UTC().Truncate(time.Millisecond), data})
	if err != nil {
		return err
	}
	return database.Transact(q.db, func(tx *sql.Tx) error {
		if accepted, seen, err := lookUp(tx, key); err != nil || accepted {
			return err
		} else if seen {
			return tool.Faultf(tool.Unavailable, "this operation has been given up").WithHint("call again")
		}
		var queued, bytes int64
		if err := tx.QueryRow("UPDATE totals SET queued = queued + 1, bytes = bytes + ? RETURNING queued, bytes",
			len(body)).Scan(&queued, &bytes); err != nil {
			return err
		}
		if queued > q.maxRecords || bytes > q.maxBytes {
			return tool.Faultf(tool.Unavailable, "the queue is full: it holds up to %d records and %d MiB", q.maxRecords, q.maxBytes>>20).
				WithHint("call flush, and status to see why uploads fail; or raise max_records and max_mib")
		}
		if _, err := tx.Exec("INSERT INTO records (body) VALUES (?)", body); err != nil {
			return err
		}
		return remember(tx, key, true)
	})
}

func lookUp(tx *sql.Tx, key string) (accepted, seen bool, err error) {
	err = tx.QueryRow("SELECT accepted FROM keys WHERE key = ?", key).Scan(&accepted)
	if errors.Is(err, sql.ErrNoRows) {
		return false, false, nil
	}
	return accepted, err == nil, err
}

func remember(tx *sql.Tx, key string, accepted bool) error {
	var seq, forgotten int64
	if err := tx.QueryRow("INSERT INTO keys (key, accepted, at) VALUES (?, ?, ?) RETURNING seq", key, accepted,
		time.Now().UnixMilli()).Scan(&seq); err != nil {
		return err
	}
	err := tx.QueryRow("DELETE FROM keys WHERE seq = ? RETURNING at", seq-keptKeys).Scan(&forgotten)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err == nil {
		_, err = tx.Exec("UPDATE totals SET certain_since = max(certain_since, ?)", forgotten+time.Second.Milliseconds())
	}
	return err
}

// settle reports whether the operation queued a record, and sees that if not, it never will.
func (q queue) settle(question driver.Question) (accepted bool, err error) {
	sent := time.Now().Add(-question.Age)
	err = database.Transact(q.db, func(tx *sql.Tx) (err error) {
		var seen bool
		accepted, seen, err = lookUp(tx, question.Key)
		if err != nil || seen {
			return err
		}
		var certainSince int64
		if err := tx.QueryRow("SELECT certain_since FROM totals").Scan(&certainSince); err != nil {
			return err
		} else if sent.UnixMilli() < certainSince {
			return errors.New("the queue does not remember that far back")
		}
		return remember(tx, question.Key, false)
	})
	return accepted, err
}

// next returns the batch that awaits acknowledgement, or else fixes a new one on disk. An empty queue's has no records.
func (q queue) next(size int) (b batch, err error) {
	err = database.Transact(q.db, func(tx *sql.Tx) error {
		if err := tx.QueryRow("SELECT key, body, records, bytes FROM batch").Scan(&b.key, &b.body, &b.records,
			&b.bytes); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		records, last, err := oldest(tx, size)
		if err != nil || len(records) == 0 {
			return err
		}
		joined := strings.Join(records, ",")
		b.key, b.records = strings.ToLower(rand.Text()), int64(len(records))
		b.body, b.bytes = []byte("["+joined+"]"), int64(len(joined)-len(records)+1)
		if _, err := tx.Exec("INSERT INTO batch VALUES (?, ?, ?, ?)", b.key, b.body, b.records, b.bytes); err != nil {
			return err
		}
		_, err = tx.Exec("DELETE FROM records WHERE seq <= ?", last)
		return err
	})
	return b, err
}

func oldest(tx *sql.Tx, count int) (records []string, last int64, _ error) {
	rows, err := tx.Query("SELECT seq, body FROM records ORDER BY seq LIMIT ?", count)
	if err != nil {
		return nil, 0, err
	}
	defer rows.Close()
	for bytes := 0; rows.Next(); {
		var seq int64
		var body string
		if err := rows.Scan(&seq, &body); err != nil {
			return nil, 0, err
		}
		bytes += len(body)
		if bytes > maxBatchBytes && len(records) > 0 {
			break
		}
		records, last = append(records, body), seq
	}
	return records, last, rows.Err()
}

func (q queue) acknowledge(b batch) error {
	return database.Transact(q.db, func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM batch"); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE totals SET queued = queued - ?1, bytes = bytes - ?2, uploaded = uploaded + ?1, last_upload = ?3",
			b.records, b.bytes, time.Now().UTC().Format(time.RFC3339))
		return err
	})
}
