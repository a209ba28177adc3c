package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"comstar/internal/hub/hubdb"
)

const (
	// lookInterval is how soon a step of the wall clock ends what it should.
	lookInterval = time.Minute
	// listedExpired is how long an expired token stays in the list.
	listedExpired = 7 * day
)

// errExpired is the cause with which an expired token's requests are cancelled.
var errExpired = errors.New("the token expired")

// expiryMark names the tombstone that an expiry leaves. The token's own would delete it, and with it the explanation.
func expiryMark(hash hubdb.ID) hubdb.ID { return sha256.Sum256(append([]byte("expired "), hash[:]...)) }

func (t *Tokens) now() moment { return moment{t.wall().Round(0), time.Since(t.started)} }

// Run ends each token when its time comes, and stores what is otherwise only in memory.
func (t *Tokens) Run(ctx context.Context) {
	saving := time.NewTicker(saveInterval)
	defer saving.Stop()
	for {
		select {
		case <-time.After(t.expire()):
		case <-t.created:
		case <-saving.C:
			t.save()
		case <-ctx.Done():
			t.expire()
			t.save()
			return
		}
	}
}

// expire ends the tokens that are due, and returns how soon to look again.
func (t *Tokens) expire() time.Duration {
	changes, next := t.advance()
	if len(changes) > 0 {
		_ = t.store.Revoke(changes...) // they are in effect, and the store keeps trying
	}
	return next
}

func (t *Tokens) advance() (changes []hubdb.Change, next time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.now()
	next = saveInterval
	for _, live := range t.byHash {
		if live.term.endless() {
			continue
		}
		if live.expired {
			if now.wall.Sub(live.term.date) > listedExpired {
				t.drop(live)
				change := live.change(hubdb.TokenRevoked, live.hash, hubdb.FromHub)
				change.Why = "it expired over a week ago"
				changes = append(changes, change)
			}
			continue
		}
		live.term = live.term.advance(now)
		if left := live.term.left(now); left > 0 {
			next = min(next, left, lookInterval)
			continue
		}
		live.term = term{date: live.term.end(now)}
		live.expired = true
		live.revoke(errExpired)
		changes = append(changes, live.change(hubdb.TokenExpired, expiryMark(live.hash), hubdb.FromHub))
	}
	return changes, next
}

// ErrClockWrong refuses a token for as long as the hub cannot tell whether it has expired.
var ErrClockWrong = errors.New("the hub's clock is wrong, so it cannot tell whether this token has expired; " +
	"set the clock, or make a new token")

// use notes that a token is being used, or says why it cannot be.
func (t *Tokens) use(live *liveToken) error {
	now := t.now()
	term, expired := t.standing(live)
	if !expired && !term.surelyOpen(now) {
		t.expire()
		term, expired = t.standing(live)
	}
	switch {
	case expired:
		return errors.New("this token expired at " + term.date.Local().Format(timeLayout) + "; ask the hub's owner for a new one")
	case term.unsure:
		return ErrClockWrong
	}
	if second := now.wall.Unix(); live.used.Load() != second {
		live.used.Store(second)
	}
	return nil
}

func (t *Tokens) standing(live *liveToken) (_ term, expired bool) {
	if !live.mortal {
		return term{}, false
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return live.term, live.expired
}
