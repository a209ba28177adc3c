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
	"sync/atomic"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/machine"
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
	// OAuth is set for a grant, whose client holds access and refresh tokens instead of the secret.
	OAuth *OAuthClient `json:"oauth,omitempty"`
	// Lifetime is what Create is asked for, and turns into Expires.
	Lifetime Lifetime  `json:"-"`
	Expires  time.Time `json:"expires,omitzero"` // zero if it never does
	Expired  bool      `json:"expired,omitempty"`
	Held     bool      `json:"held,omitempty"` // it is refused until the hub's clock is set
	LastUsed time.Time `json:"lastUsed,omitzero"`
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
	if t.OAuth != nil {
		details = append(details, slog.String("oauth", t.OAuth.Name), slog.String("sent_to", t.OAuth.Destination))
	}
	if !t.Expires.IsZero() {
		details = append(details, slog.Time("expires", t.Expires))
	}
	return details
}

type liveToken struct {
	Token // never changes, since calls read it with no lock

	hash    hubdb.ID
	moved   atomic.Pointer[[]string] // stands for Rooms after a rename
	valid   context.Context          // ends when it is revoked, or expires
	revoke  context.CancelCauseFunc
	mortal  bool         // it has a term
	term    term         // guarded by Tokens.mu
	expired bool         // likewise
	used    atomic.Int64 // when it was last used, in Unix seconds
	saved   progress     // what the store has; only save touches it
}

// describe needs Tokens.mu.
func (live *liveToken) describe(now moment) Token {
	token := live.Token
	token.Rooms = live.rooms()
	token.Expires = live.term.end(now).Truncate(time.Second)
	token.Expired, token.Held = live.expired, live.term.unsure
	if used := live.used.Load(); used != 0 {
		token.LastUsed = time.Unix(used, 0).UTC()
	}
	return token
}

// Tokens holds every token, by the SHA-256 of its secret.
type Tokens struct {
	// ForSecretURL, if set, wraps the handler of every request to a secret URL. Set it before serving.
	ForSecretURL func(Handler) Handler
	// Authority, if set, lets Require take OAuth's access tokens too. Set it before serving.
	Authority Authority

	store   *hubdb.Store
	wall    func() time.Time
	started time.Time
	created chan struct{} // wakes Run

	mu     sync.RWMutex
	byHash map[hubdb.ID]*liveToken
	byID   map[string]*liveToken
}

// LoadTokens reads the tokens table.
func LoadTokens(store *hubdb.Store) (*Tokens, error) { return loadTokens(store, machine.Now) }

func loadTokens(store *hubdb.Store, wall func() time.Time) (*Tokens, error) {
	stored, err := readTokens(store.DB)
	if err != nil {
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	t := &Tokens{
		store: store, wall: wall, started: time.Now(), created: make(chan struct{}, 1),
		byHash: map[hubdb.ID]*liveToken{}, byID: map[string]*liveToken{},
	}
	for _, live := range stored {
		if !store.Revoked(live.hash) {
			if store.Revoked(expiryMark(live.hash)) {
				live.expired, live.term = true, term{date: live.term.date}
			}
			t.admit(live)
		}
	}
	t.expire()
	return t, nil
}

func (t *Tokens) admit(live *liveToken) {
	live.valid, live.revoke = context.WithCancelCause(context.Background())
	live.mortal = !live.term.endless()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byHash[live.hash] = live
	t.byID[live.ID] = live
}

// drop needs Tokens.mu.
func (t *Tokens) drop(live *liveToken) {
	delete(t.byHash, live.hash)
	delete(t.byID, live.ID)
}

// Create completes a token with its id and date, and stores it. Its secret cannot be had again.
func (t *Tokens) Create(token Token, by hubdb.Source) (_ Token, secret string, err error) {
	token.Grant, err = token.normalize()
	if err != nil {
		return Token{}, "", err
	}
	token = token.inEffect()
	length, err := token.Lifetime.length(token.Guest)
	if err != nil {
		return Token{}, "", err
	}
	now := t.now()
	token.ID, token.Created = strings.ToLower(rand.Text()[:8]), now.wall.UTC().Truncate(time.Second)
	var life term
	if length > 0 {
		life = term{date: now.wall.Add(length).UTC(), deadline: now.running + length}
	}
	token.Expires = life.date.Truncate(time.Second)
	secret = "cst_" + strings.ToLower(rand.Text()+rand.Text()[:14])
	hash := hubdb.ID(sha256.Sum256([]byte(secret)))
	record, _ := json.Marshal(token)
	live := &liveToken{Token: token, hash: hash, term: life}
	live.saved = live.progress(now)
	err = t.store.Commit(func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO tokens (id, hash, record, created) VALUES (?, ?, ?, ?)",
			token.ID, hash, record, token.Created.UnixMilli())
		if err != nil {
			return err
		}
		return live.saved.write(tx, token.ID)
	}, token.change(hubdb.TokenCreated, hash, by))
	if err != nil {
		return Token{}, "", fmt.Errorf("store the token: %w", err)
	}
	t.admit(live)
	select {
	case t.created <- struct{}{}:
	default:
	}
	return token, secret, nil
}

// List returns the tokens, oldest first.
func (t *Tokens) List() []Token {
	t.mu.RLock()
	defer t.mu.RUnlock()
	now := t.now()
	tokens := make([]Token, 0, len(t.byHash))
	for _, live := range t.byHash {
		tokens = append(tokens, live.describe(now))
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
	live := t.byID[id]
	if live != nil {
		t.drop(live)
	}
	return live
}

// ErrNoToken is Use's error for a token that was revoked, or never was.
var ErrNoToken = errors.New("the token was revoked, or never existed")

// Use notes a use of the token with this id, as by an OAuth refresh, or says why it cannot be used.
// Every error but ErrClockWrong is final.
func (t *Tokens) Use(id string) (Token, error) {
	live := t.findID(id)
	if live == nil {
		return Token{}, ErrNoToken
	}
	if err := t.use(live); err != nil {
		return Token{}, err
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return live.describe(t.now()), nil
}

func (t *Tokens) findID(id string) *liveToken {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byID[id]
}

func (t *Tokens) find(secret string) *liveToken {
	hash := sha256.Sum256([]byte(secret))
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byHash[hash]
}
