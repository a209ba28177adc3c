// Package budget bounds, in bytes, the memory that messages hold. A request opens a claim on an
// [Account] with [Open]. Whatever reads a message for that request takes a [Hold] through its
// context first, and the claim gives everything back when the request ends.
//
// Small messages are free, since quotas bound their number. So they never wait behind large ones.
package budget

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
)

const (
	// maxWaiting bounds the results that wait for room to be read, since each has a buffer of the tunnel filling behind it.
	maxWaiting = 40
	// maxWait ends a wait although others keep finishing.
	maxWait = 20 * time.Second
	// maxTurnover is how much room may be taken and given back between two collections.
	maxTurnover = 12 << 20
)

// ErrFull means that there was no room, and none came in time.
var ErrFull = errors.New("too many large messages are open at once")

// Limits are an account's, in bytes.
type Limits struct {
	// Uploads bounds request bodies from their first byte until they have been weighed.
	Uploads int
	// Total bounds requests and results together.
	Total int
	// Unfinished is the part of Total for what may yet need more: requests, and results still
	// arriving. The rest must fit the largest result, so that one of them can always finish.
	Unfinished int
	// Notifications bounds those that wait for their readers.
	Notifications int
	// Patience is how long a message waits for room while no other gives any back.
	Patience time.Duration
}

// The accounts.
var (
	// Token is what each token has on the hub.
	Token = Limits{Uploads: 5 << 20, Total: 42 << 20, Unfinished: 25 << 20, Notifications: 2 << 20, Patience: 5 * time.Second}
	// Bridge is shared by all callers. It exceeds Token, so that one token leaves room for the others.
	Bridge = Limits{Uploads: 5 << 20, Total: 45 << 20, Unfinished: 28 << 20, Notifications: 4 << 20, Patience: 10 * time.Second}
	// Servers is for what the hub's hosted servers send, until it is known whose that is.
	Servers = Limits{Total: 21 << 20, Unfinished: 4 << 20, Patience: 10 * time.Second}
)

// A manner is what a message does when there is no room.
type manner int

const (
	givesUp manner = iota
	waits
	waitsIfFew // unless maxWaiting others do
)

// An amount has one figure for each of the limits.
type amount struct{ uploads, total, unfinished, notifications int }

func (a amount) plus(b amount) amount {
	return amount{a.uploads + b.uploads, a.total + b.total, a.unfinished + b.unfinished, a.notifications + b.notifications}
}

func (a amount) minus(b amount) amount {
	return amount{a.uploads - b.uploads, a.total - b.total, a.unfinished - b.unfinished, a.notifications - b.notifications}
}

// An Account is the memory that some requests share.
type Account struct {
	limits Limits
	freed  wakeup.Signal

	mu         sync.Mutex // also guards its claims and their holds
	held       amount
	waiting    int
	turnover   int       // room taken and given back since the last collection
	progressed time.Time // when a whole message last gave its room back
	stalled    bool      // a wait has run out of patience since then, so the next would too
}

// NewAccount returns an empty account.
func NewAccount(limits Limits) *Account { return &Account{limits: limits} }

// Held is how many bytes are taken now.
func (a *Account) Held() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.held.uploads + a.held.total + a.held.notifications
}

func (a *Account) fitsLocked(more amount) bool {
	after, limits := a.held.plus(more), a.limits
	return after.uploads <= limits.Uploads && after.total <= limits.Total &&
		after.unfinished <= limits.Unfinished && after.notifications <= limits.Notifications
}

// acquire returns once try, which it calls under the lock, has succeeded. It may collect garbage first, since room
// that was given back is not free memory until then, and Go's own pace lags far behind messages this large.
func (a *Account) acquire(ctx context.Context, how manner, try func() bool) error {
	a.mu.Lock()
	err := a.awaitLocked(ctx, how, try)
	collect := err == nil && a.turnover >= maxTurnover
	if collect {
		a.turnover = 0
	}
	a.mu.Unlock()
	if collect {
		debug.FreeOSMemory()
	}
	return err
}

func (a *Account) awaitLocked(ctx context.Context, how manner, try func() bool) error {
	if try() {
		return nil
	}
	if a.stalled || (how == waitsIfFew && a.waiting >= maxWaiting) {
		return ErrFull
	}
	if how == waitsIfFew {
		a.waiting++
		defer func() { a.waiting-- }()
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	began := time.Now()
	for ctx.Err() == nil {
		left := a.limits.Patience - min(time.Since(began), time.Since(a.progressed))
		if left <= 0 {
			a.stalled = true
			break
		}
		freed := a.freed.Next()
		a.mu.Unlock()
		select {
		case <-freed:
		case <-time.After(left):
		case <-ctx.Done():
		}
		a.mu.Lock()
		if try() {
			return nil
		}
	}
	return ErrFull
}

// Accounts gives each token an account of its own. Its zero value is ready to use.
type Accounts struct {
	mu      sync.Mutex
	byToken map[string]*Account
}

// Of returns the token's account.
func (s *Accounts) Of(token string) *Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byToken == nil {
		s.byToken = map[string]*Account{}
	}
	if s.byToken[token] == nil {
		s.byToken[token] = NewAccount(Token)
	}
	return s.byToken[token]
}
