package journal

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"comstar/internal/platform/database"
	"comstar/internal/platform/machine"
)

// A State is how far an operation has come.
type State string

// The states.
const (
	Pending   State = "PENDING"
	Committed State = "COMMITTED"
	Failed    State = "FAILED"
	Unknown   State = "UNKNOWN"
	// Lapsed is a sound that stayed unknown. It left nothing by which to settle it.
	Lapsed State = "LAPSED"
)

// Tombstone is the fingerprint of a record that keeps a key from ever running.
const Tombstone = "renounced"

// An Operation is one side effect. Its JSON is both stored and shown.
type Operation struct {
	ID         string          `json:"id"` // also the key that the device gets
	Service    string          `json:"service"`
	Method     string          `json:"method"`
	Key        string          `json:"key"` // the caller's
	User       string          `json:"user"`
	Room       string          `json:"room,omitempty"`   // the id of the one whose terminal runs it
	Device     string          `json:"device,omitempty"` // which device it was sent to, if that can be asked
	Arguments  json.RawMessage `json:"arguments"`        // with secrets masked
	RepeatOf   string          `json:"repeat_of,omitempty"`
	Idempotent bool            `json:"idempotent"`
	Sound      bool            `json:"sound,omitempty"`
	Spent      bool            `json:"spent,omitempty"` // it failed after it may have acted, so its key is not free
	Started    time.Time       `json:"started"`
	State      State           `json:"state"`
	Output     json.RawMessage `json:"output,omitempty"`
	Cause      string          `json:"cause,omitempty"`   // of failure or doubt, or what was wrong with the output
	Verdict    bool            `json:"verdict,omitempty"` // its state is a person's word, not the device's

	// Fingerprint is the same for the same method and arguments, as far as those may be stored.
	Fingerprint string `json:"-"`
	// Digest is a keyed hash of the user and the whole call.
	Digest string `json:"-"`

	uptime  time.Duration // when it last changed
	changed time.Time
}

// HoldsKey reports whether a call with the operation's key must not act.
func (op Operation) HoldsKey() bool {
	return op.State != Failed || op.Spent || op.Fingerprint == Tombstone
}

// A record is an operation as it is stored.
type record struct {
	Operation
	Digest  string    `json:"digest,omitempty"`
	Changed time.Time `json:"changed,omitzero"`
}

// Save records an operation as it now is, and makes these keys lead to it.
func (j *Journal) Save(op Operation, keys ...string) error {
	return j.write(func(tx *sql.Tx) error { return j.save(tx, op, keys) })
}

func (j *Journal) save(tx *sql.Tx, op Operation, keys []string) error {
	data, err := json.Marshal(record{op, op.Digest, machine.Now().UTC()})
	if err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO operations (id, fingerprint, state, uptime, record) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET state = excluded.state, uptime = excluded.uptime, record = excluded.record`,
		op.ID, op.Fingerprint, op.State, j.uptime(), data)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := bind(tx, key, op.ID); err != nil {
			return err
		}
	}
	return nil
}

// Remove drops an operation and its keys.
func (j *Journal) Remove(id string) error {
	return j.write(func(tx *sql.Tx) error { return remove(tx, id) })
}

func remove(tx *sql.Tx, id string) error {
	if _, err := tx.Exec("DELETE FROM keys WHERE operation = ?", id); err != nil {
		return err
	}
	_, err := tx.Exec("DELETE FROM operations WHERE id = ?", id)
	return err
}

// Bind makes one more key lead to an operation.
func (j *Journal) Bind(key, id string) error {
	return j.write(func(tx *sql.Tx) error { return bind(tx, key, id) })
}

func bind(tx *sql.Tx, key, id string) error {
	_, err := tx.Exec("INSERT OR REPLACE INTO keys VALUES (?, ?)", key, id)
	return err
}

// Unbind frees a key.
func (j *Journal) Unbind(key string) error {
	return j.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM keys WHERE name = ?", key)
		return err
	})
}

// Age is at least how long ago a stored operation last changed.
func (j *Journal) Age(op Operation) time.Duration {
	if op.uptime == 0 {
		return machine.Now().Sub(op.Started)
	}
	return max(machine.Now().Sub(op.Started), j.uptime()-op.uptime)
}

// SinceChange is how long ago a stored operation last changed. It trusts
// the wall clock only for the time in which the journal was closed.
func (j *Journal) SinceChange(op Operation) time.Duration {
	running := j.uptime() - op.uptime
	if op.uptime > j.before || op.changed.IsZero() {
		return running
	}
	return max(running, j.openedAt.Sub(op.changed)+time.Since(j.opened))
}

// ByID returns nil if there is no such operation.
func (j *Journal) ByID(id string) (*Operation, error) { return first(j.query("WHERE id = ?", id)) }

// ByKey returns nil if no operation has the key.
func (j *Journal) ByKey(key string) (*Operation, error) {
	return first(j.query("WHERE id = (SELECT operation FROM keys WHERE name = ?)", key))
}

// ByKeyPrefix lists the operations with a key that starts so and last changed within the running time given, oldest first.
func (j *Journal) ByKeyPrefix(prefix string, within time.Duration) ([]Operation, error) {
	return j.query("WHERE id IN (SELECT operation FROM keys WHERE name >= ? AND name < ?) AND uptime >= ? ORDER BY seq",
		prefix, prefix+"~", j.uptime()-within)
}

// Unsettled lists the pending and unknown operations with this fingerprint, newest first.
func (j *Journal) Unsettled(fingerprint string) ([]Operation, error) {
	return j.query("INDEXED BY unsettled WHERE state IN ('PENDING', 'UNKNOWN') AND fingerprint = ? ORDER BY seq DESC", fingerprint)
}

// Unknown lists the operations whose outcome is unknown, oldest first.
func (j *Journal) Unknown() ([]Operation, error) {
	ops, err := j.query("INDEXED BY unsettled WHERE state IN ('PENDING', 'UNKNOWN') ORDER BY seq")
	return slices.DeleteFunc(ops, func(op Operation) bool { return op.State != Unknown }), err
}

// Recent lists the latest operations, newest first.
func (j *Journal) Recent(limit int) ([]Operation, error) {
	return j.query("ORDER BY seq DESC LIMIT ?", limit)
}

func (j *Journal) query(clause string, args ...any) (ops []Operation, _ error) {
	err := database.Each(j.db, func(rows *sql.Rows) error {
		var stored record
		var data []byte
		if err := rows.Scan(&stored.Fingerprint, &stored.uptime, &data); err != nil {
			return err
		}
		err := json.Unmarshal(data, &stored)
		op := stored.Operation
		op.Digest, op.changed = stored.Digest, stored.Changed
		ops = append(ops, j.current(op))
		return err
	}, "SELECT fingerprint, uptime, record FROM operations "+clause, args...)
	if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	return ops, nil
}

// current shows what an earlier run left pending as it will be stored, once the disk allows.
func (j *Journal) current(op Operation) Operation {
	if op.State != Pending || op.uptime > j.before {
		return op
	}
	op.State, op.Cause = Unknown, "comstar stopped before the device answered"
	if op.Idempotent {
		op.State = Failed
	}
	return op
}

func first(ops []Operation, err error) (*Operation, error) {
	if len(ops) == 0 {
		return nil, err
	}
	return &ops[0], nil
}
