package access

import (
	"database/sql"
	"encoding/json"
	"time"

	"comstar/internal/platform/database"
)

// saveInterval is how much of a token's last use, and of its running time, a crash can lose.
const saveInterval = time.Hour

// progress holds the columns of a token that change, in milliseconds. Zero is stored as NULL.
type progress struct{ lastUsed, expires, remaining int64 }

// progress needs Tokens.mu.
func (live *liveToken) progress(now moment) progress {
	p := progress{lastUsed: live.used.Load() * 1000}
	if !live.term.endless() {
		p.expires = live.term.end(now).UnixMilli()
		p.remaining = max(live.term.left(now).Milliseconds(), 0)
	}
	return p
}

func (p progress) write(tx *sql.Tx, id string) error {
	_, err := tx.Exec("UPDATE tokens SET last_used = nullif(?, 0), expires = nullif(?, 0), remaining = nullif(?, 0) WHERE id = ?",
		p.lastUsed, p.expires, p.remaining, id)
	return err
}

func readTokens(db *sql.DB) (tokens []*liveToken, _ error) {
	err := database.Each(db, func(rows *sql.Rows) error {
		live := &liveToken{}
		var record []byte
		if err := rows.Scan(&live.hash, &record, &live.saved.lastUsed, &live.saved.expires, &live.saved.remaining); err != nil {
			return err
		}
		if err := json.Unmarshal(record, &live.Token); err != nil {
			return err
		}
		live.Token = live.inEffect()
		live.used.Store(live.saved.lastUsed / 1000)
		if !live.Expires.IsZero() {
			live.term = term{
				date:     time.UnixMilli(live.saved.expires).UTC(),
				deadline: time.Duration(live.saved.remaining) * time.Millisecond,
				unsure:   true,
			}
		}
		tokens = append(tokens, live)
		return nil
	}, "SELECT hash, record, coalesce(last_used, 0), coalesce(expires, 0), coalesce(remaining, 0) FROM tokens")
	return tokens, err
}

// save stores what has changed, if anything has. What the disk refuses is tried again the next time.
func (t *Tokens) save() {
	changed := t.unsaved()
	if len(changed) == 0 {
		return
	}
	err := database.Transact(t.store.DB, func(tx *sql.Tx) error {
		for live, p := range changed {
			if err := p.write(tx, live.ID); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return
	}
	for live, p := range changed {
		live.saved = p
	}
}

func (t *Tokens) unsaved() map[*liveToken]progress {
	t.mu.RLock()
	defer t.mu.RUnlock()
	now := t.now()
	changed := map[*liveToken]progress{}
	for _, live := range t.byHash {
		if p := live.progress(now); p != live.saved {
			changed[live] = p
		}
	}
	return changed
}
