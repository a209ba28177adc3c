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
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/database"
	"comstar/internal/protocol/caller"
)

// errRevoked is the cause with which a revoked token's requests are cancelled.
var errRevoked = errors.New("the token was revoked")

// A Token is the stored part of a bearer token: all but its secret.
type Token struct {
	ID string `json:"id"`
	Grant
	Client  string    `json:"client,omitempty"`  // the id that `comstar connect` was given
	InURL   bool      `json:"inUrl,omitempty"`   // it also works as part of a URL
	Metrics bool      `json:"metrics,omitempty"` // it reaches /metrics and nothing else
	Created time.Time `json:"created"`
}

// inEffect corrects what earlier releases stored: a placeholder grant in a metrics token, and full access for an anonymous user.
func (t Token) inEffect() Token {
	if t.Metrics {
		t.Grant = Grant{User: t.User}
	} else if caller.Anonymous(t.User) {
		t.Guest = true
	}
	return t
}

// Caller is whom the token's calls are made for. A metrics token's has an agent that cannot exist, and so reaches no tool.
func (t Token) Caller() caller.Caller {
	if t.Metrics {
		return caller.Caller{Token: t.ID, User: t.User, Guest: true, Agent: "METRICS"} // agent ids are lower-cased
	}
	return caller.Caller{Token: t.ID, User: t.User, Guest: t.Guest, Agent: t.Agent, Rooms: t.Rooms, Allow: t.Allow}
}

func (t Token) change(action hubdb.Action, hash hubdb.ID, by hubdb.Source) hubdb.Change {
	return hubdb.Change{Action: action, ID: hash, By: by, Details: t.Details()}
}

// Details describes the token in an audit line.
func (t Token) Details() []slog.Attr {
	t = t.inEffect()
	details := []slog.Attr{slog.String("token", t.ID), slog.String("user", t.User)}
	optional := []slog.Attr{
		slog.Bool("guest", t.Guest),
		slog.Bool("metrics", t.Metrics),
		slog.String("agent", t.Agent),
		slog.String("rooms", strings.Join(t.Rooms, ",")),
		slog.String("allow", strings.Join(t.Allow, ",")),
		slog.String("client", t.Client),
	}
	for _, attr := range optional {
		if attr.Value.Any() != "" && attr.Value.Any() != false {
			details = append(details, attr)
		}
	}
	return details
}

type liveToken struct {
	Token
	hash   hubdb.ID
	valid  context.Context // ends when it is revoked
	revoke context.CancelCauseFunc
}

// Tokens holds every token, by the SHA-256 of its secret.
type Tokens struct {
	// ForSecretURL, if set, wraps the handler of every request to a secret URL. Set it before serving.
	ForSecretURL func(Handler) Handler

	store  *hubdb.Store
	mu     sync.RWMutex
	byHash map[hubdb.ID]*liveToken
}

// LoadTokens reads the tokens table.
func LoadTokens(store *hubdb.Store) (*Tokens, error) {
	stored := map[hubdb.ID]Token{}
	err := database.Each(store.DB, func(rows *sql.Rows) error {
		var hash hubdb.ID
		var record []byte
		if err := rows.Scan(&hash, &record); err != nil {
			return err
		}
		var token Token
		err := json.Unmarshal(record, &token)
		stored[hash] = token
		return err
	}, "SELECT hash, record FROM tokens")
	if err != nil {
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	t := &Tokens{store: store, byHash: map[hubdb.ID]*liveToken{}}
	for hash, token := range stored {
		if !store.Revoked(hash) {
			t.admit(hash, token.inEffect())
		}
	}
	return t, nil
}

func (t *Tokens) admit(hash hubdb.ID, token Token) {
	live := &liveToken{Token: token, hash: hash}
	live.valid, live.revoke = context.WithCancelCause(context.Background())
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[hash] = live
}

// Create completes a token with its id and date, and stores it. Its secret cannot be had again.
func (t *Tokens) Create(token Token, by hubdb.Source) (_ Token, secret string, err error) {
	token.Grant, err = token.normalize()
	if err != nil {
		return Token{}, "", err
	}
	token = token.inEffect()
	token.ID, token.Created = strings.ToLower(rand.Text()[:8]), time.Now().UTC().Truncate(time.Second)
	secret = "cst_" + strings.ToLower(rand.Text()+rand.Text()[:14])
	hash := hubdb.ID(sha256.Sum256([]byte(secret)))
	record, _ := json.Marshal(token)
	err = t.store.Commit(func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO tokens (id, hash, record, created) VALUES (?, ?, ?, ?)",
			token.ID, hash, record, token.Created.UnixMilli())
		return err
	}, token.change(hubdb.TokenCreated, hash, by))
	if err != nil {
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

// Revoke deletes a token and ends the requests that it has open, whatever the state of the disk.
func (t *Tokens) Revoke(id string, by hubdb.Source) error {
	live := t.remove(strings.ToLower(id))
	if live == nil {
		return errors.New("no token has that id; `comstar token list` shows the ids")
	}
	live.revoke(errRevoked)
	if err := t.store.Revoke(live.change(hubdb.TokenRevoked, live.hash, by)); err != nil {
		return fmt.Errorf("revoke token %s: %w", live.ID, err)
	}
	return nil
}

func (t *Tokens) remove(id string) *liveToken {
	t.mu.Lock()
	defer t.mu.Unlock()
	for hash, live := range t.byHash {
		if live.ID == id {
			delete(t.byHash, hash)
			return live
		}
	}
	return nil
}

func (t *Tokens) find(secret string) *liveToken {
	hash := sha256.Sum256([]byte(secret))
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byHash[hash]
}
