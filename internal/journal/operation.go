package journal

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"comstar/internal/database"
)

// A State is how far an operation has come.
type State string

// The states.
const (
	Pending   State = "PENDING"
	Committed State = "COMMITTED"
	Failed    State = "FAILED"
	Unknown   State = "UNKNOWN"
)

// An Operation is one side effect. Its JSON is both stored and shown.
type Operation struct {
	ID         string          `json:"id"` // also the key that the device gets
	Service    string          `json:"service"`
	Method     string          `json:"method"`
	Key        string          `json:"key"` // the caller's
	User       string          `json:"user"`
	Room       string          `json:"room,omitempty"`   // whose terminal runs the service
	Device     string          `json:"device,omitempty"` // that terminal's journal, when it was sent
	Arguments  json.RawMessage `json:"arguments"`        // with secrets masked
	RepeatOf   string          `json:"repeat_of,omitempty"`
	Idempotent bool            `json:"idempotent"`
	Started    time.Time       `json:"started"`
	State      State           `json:"state"`
	Output     json.RawMessage `json:"output,omitempty"`
	Cause      string          `json:"cause,omitempty"` // of failure or doubt, or what was wrong with the output

	// Fingerprint is the same for the same method and arguments.
	Fingerprint string `json:"-"`
	uptime      time.Duration
}

// Begin records an operation, and gives it the key with this name, if any.
func (j *Journal) Begin(op Operation, keyName string) error {
	record, err := json.Marshal(op)
	if err != nil {
		return err
	}
	return j.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO operations (id, fingerprint, state, uptime, record) VALUES (?, ?, ?, ?, ?)",
			op.ID, op.Fingerprint, op.State, j.uptime(), record)
		if err != nil || keyName == "" {
			return err
		}
		return bind(tx, keyName, op.ID)
	})
}

// Bind makes one more key lead to an operation.
func (j *Journal) Bind(keyName, id string) error {
	return j.write(func(tx *sql.Tx) error { return bind(tx, keyName, id) })
}

func bind(tx *sql.Tx, keyName, id string) error {
	_, err := tx.Exec("INSERT OR REPLACE INTO keys VALUES (?, ?)", keyName, id)
	return err
}

// Finish records an operation's outcome.
func (j *Journal) Finish(op Operation) error {
	return j.write(func(tx *sql.Tx) error { return j.update(tx, op) })
}

func (j *Journal) update(tx *sql.Tx, op Operation) error {
	record, err := json.Marshal(op)
	if err == nil {
		_, err = tx.Exec("UPDATE operations SET state = ?, uptime = ?, record = ? WHERE id = ?", op.State, j.uptime(), record, op.ID)
	}
	return err
}

// Age is at least how long ago a stored operation last changed.
func (j *Journal) Age(op Operation) time.Duration {
	if op.uptime == 0 {
		return time.Since(op.Started)
	}
	return max(time.Since(op.Started), j.uptime()-op.uptime)
}

// ByID returns nil if there is no such operation.
func (j *Journal) ByID(id string) (*Operation, error) { return first(j.query("WHERE id = ?", id)) }

// ByKey returns nil if no operation has the key with this name.
func (j *Journal) ByKey(keyName string) (*Operation, error) {
	return first(j.query("WHERE id = (SELECT operation FROM keys WHERE name = ?)", keyName))
}

// Doubtful returns the latest UNKNOWN operation with this fingerprint, or nil.
func (j *Journal) Doubtful(fingerprint string) (*Operation, error) {
	return first(j.query("WHERE state IN ('PENDING', 'UNKNOWN') AND state = 'UNKNOWN' AND fingerprint = ? ORDER BY seq DESC LIMIT 1", fingerprint))
}

// Unknown lists the operations whose outcome is unknown, oldest first.
func (j *Journal) Unknown() ([]Operation, error) {
	return j.query("INDEXED BY unsettled WHERE state IN ('PENDING', 'UNKNOWN') AND state = 'UNKNOWN' ORDER BY seq")
}

// Recent lists the latest operations, newest first.
func (j *Journal) Recent(limit int) ([]Operation, error) {
	return j.query("ORDER BY seq DESC LIMIT ?", limit)
}

func (j *Journal) query(clause string, args ...any) (ops []Operation, _ error) {
	err := database.Each(j.db, func(rows *sql.Rows) error {
		var op Operation
		var record []byte
		if err := rows.Scan(&op.Fingerprint, &op.uptime, &record); err != nil {
			return err
		}
		err := json.Unmarshal(record, &op)
		ops = append(ops, op)
		return err
	}, "SELECT fingerprint, uptime, record FROM operations "+clause, args...)
	if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	return ops, nil
}

func first(ops []Operation, err error) (*Operation, error) {
	if len(ops) == 0 {
		return nil, err
	}
	return &ops[0], nil
}
