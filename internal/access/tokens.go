// Package access keeps the hub's bearer tokens and guards its HTTP listener.
package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/caller"
	"comstar/internal/database"
)

// ErrRevoked is the cause with which a revoked token's requests are cancelled.
var ErrRevoked = errors.New("the token was revoked")

// A Token is the stored part of a bearer token: all but its secret.
type Token struct {
	ID string `json:"id"`
	Grant
	Client  string    `json:"client,omitempty"`  // the id that `comstar connect` was given
	InURL   bool      `json:"inUrl,omitempty"`   // it also works as part of a URL
	Metrics bool      `json:"metrics,omitempty"` // it reaches /metrics and nothing else
	Created time.Time `json:"created"`
}

// noAgent can be no configured agent, since their ids are lower-cased.
const noAgent = "METRICS"

// confined gives a metrics token a grant that allows no tool. It is stored so, for releases that ignore Metrics.
func (t Token) confined() Token {
	if t.Metrics {
		t.Grant = Grant{User: t.User, Guest: true, Agent: noAgent}
	}
	return t
}

// inEffect undoes confined. It also makes a guest of an anonymous user, whom earlier releases stored with full access.
func (t Token) inEffect() Token {
	if t.Metrics {
		t.Grant = Grant{User: t.User}
	} else if caller.Anonymous(t.User) {
		t.Guest = true
	}
	return t
}

// Caller is whom the token's calls are made for.
func (t Token) Caller() caller.Caller {
	t = t.confined()
	return caller.Caller{Token: t.ID, User: t.User, Guest: t.Guest, Agent: t.Agent, Rooms: t.Rooms, Allow: t.Allow}
}

type liveToken struct {
	Token
	valid  context.Context // ends when it is revoked
	revoke context.CancelFunc
}

// Tokens holds every token, by the SHA-256 of its secret.
type Tokens struct {
	db     *sql.DB
	mu     sync.RWMutex
	byHash map[[sha256.Size]byte]*liveToken
}

// LoadTokens reads the tokens table.
func LoadTokens(db *sql.DB) (*Tokens, error) {
	t := &Tokens{db: db, byHash: map[[sha256.Size]byte]*liveToken{}}
	err := database.Each(db, func(rows *sql.Rows) error {
		var hash, record []byte
		var token Token
		if err := rows.Scan(&hash, &record); err != nil {
			return err
		}
		if err := json.Unmarshal(record, &token); err != nil {
			return err
		}
		t.admit([sha256.Size]byte(hash), token.inEffect())
		return nil
	}, "SELECT hash, record FROM tokens")
	if err != nil {
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	return t, nil
}

func (t *Tokens) admit(hash [sha256.Size]byte, token Token) {
	live := &liveToken{Token: token}
	live.valid, live.revoke = context.WithCancel(context.Background())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[hash] = live
}

// Create completes a token with its id and date, and stores it. Its secret cannot be had again.
func (t *Tokens) Create(token Token) (_ Token, secret string, err error) {
	token.Grant, err = token.Normalize()
	if err != nil {
		return Token{}, "", err
	}
	token = token.inEffect()
	token.ID, token.Created = strings.ToLower(rand.Text()[:8]), time.Now().UTC().Truncate(time.Second)
	secret = "cst_" + strings.ToLower(rand.Text()+rand.Text()[:14])
	hash := sha256.Sum256([]byte(secret))
	record, _ := json.Marshal(token.confined())
	if _, err := t.db.Exec("INSERT INTO tokens (id, hash, record) VALUES (?, ?, ?)", token.ID, hash[:], record); err != nil {
		return Token{}, "", fmt.Errorf("store the token: %w", err)
	}
	t.admit(hash, token)
	return token, secret, nil
}

// List returns the tokens, oldest first.
func (t *Tokens) List() []Token {
	t.mu.RLock()
	defer t.mu.RUnlock()
	tokens := make([]Token, 0, len(t.byHash))
	for _, live := range t.byHash {
		tokens = append(tokens, live.Token)
	}
	slices.SortFunc(tokens, func(a, b Token) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return tokens
}

// Revoke deletes a token and ends the requests that it has open.
func (t *Tokens) Revoke(id string) error {
	var hash []byte
	err := t.db.QueryRow("DELETE FROM tokens WHERE id = ? RETURNING hash", strings.ToLower(id)).Scan(&hash)
	if errors.Is(err, sql.ErrNoRows) {
		return errors.New("no token has that id; `comstar token list` shows the ids")
	} else if err != nil {
		return fmt.Errorf("delete the token: %w", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[[sha256.Size]byte(hash)].revoke()
	delete(t.byHash, [sha256.Size]byte(hash))
	return nil
}

func (t *Tokens) find(secret string) *liveToken {
	hash := sha256.Sum256([]byte(secret))
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byHash[hash]
}
