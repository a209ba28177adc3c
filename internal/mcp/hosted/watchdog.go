package hosted

import (
	"context"
	"errors"
	"sync"
	"time"

	"comstar/internal/platform/wakeup"
)

const (
	// defaultHang is under a call's 30 s, so a call that follows a timeout can still reach the next child.
	defaultHang = 20 * time.Second
	// usualBudget stands in for a call's deadline on a terminal, which is not told the hub's.
	usualBudget = 30 * time.Second
	// maxMissed is how many calls in a row may time out at a child that answers nothing but the probe.
	maxMissed = 2
)

var errNotAnswering = errors.New("it has not answered an earlier call, and is restarted if that lasts")

// A watchdog tells a hung child from a busy one.
//
// When a caller gives up, the child is probed, and new calls are held back until it answers. It has hung
// once no caller waits for it, every abandoned call is past its deadline, and it stays silent for the limit.
type watchdog struct {
	limit   time.Duration
	probe   func() // must not block
	changed wakeup.Signal

	mu         sync.Mutex
	waiting    int       // calls that the child has, whose callers still wait
	probing    bool      // the child has answered nothing since the probe
	missed     int       // calls that timed out one after another
	lastMissed time.Time // when the last of those did
	busyUntil  time.Time // silence before this is no sign of a hang
	hung       bool
}

// holding reports whether new calls must wait. The watchdog is locked.
func (w *watchdog) holding() bool {
	return w.hung || w.probing || w.missed >= maxMissed && w.waiting == 0
}

// admit waits until the child may be sent a call. It returns false if either context ends first.
func (w *watchdog) admit(call, run context.Context) bool {
	for !w.tryAdmit() {
		changed := w.changed.Next()
		if w.tryAdmit() {
			break
		}
		select {
		case <-changed:
		case <-call.Done():
			return false
		case <-run.Done():
			return false
		}
	}
	return true
}

func (w *watchdog) tryAdmit() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.holding() {
		return false
	}
	w.waiting++
	return true
}

// update changes the state, and wakes those who wait if it can matter to them.
func (w *watchdog) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.holding()
	change()
	if before || w.holding() {
		w.changed.Raise()
	}
}

// finished ends an admitted call whose caller did not give up.
func (w *watchdog) finished() { w.update(func() { w.waiting-- }) }

// abandoned ends an admitted call whose caller gave up. The child may rightly work on it until due.
func (w *watchdog) abandoned(sent, due time.Time) {
	now := time.Now()
	w.update(func() {
		w.waiting--
		w.extend(now)
		w.extend(due)
		timedOut := !now.Before(due) || now.Sub(sent) >= w.limit
		if timedOut && !sent.Before(w.lastMissed) {
			w.missed++
			w.lastMissed = now
		}
		if !w.probing {
			w.probing = true
			w.probe()
		}
	})
}

func (w *watchdog) extend(until time.Time) {
	if until.After(w.busyUntil) {
		w.busyUntil = until
	}
}

// heard takes note of a message from the child. A log line is no sign of life: a hung server's timer may write it.
func (w *watchdog) heard(method, id string) {
	isAnswer := method == ""
	if !isAnswer && method != "notifications/progress" {
		return
	}
	w.update(func() {
		if isAnswer {
			w.probing = false
		}
		if id != probeID {
			w.missed = 0
			w.extend(time.Now())
		}
	})
}

// overdue reports whether the child is held to be hung unless it answers soon.
func (w *watchdog) overdue() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.holding() && w.waiting == 0 && time.Since(w.busyUntil) > w.limit/4
}

// awaitHang returns true once the child has hung, and false if the context ends first.
func (w *watchdog) awaitHang(ctx context.Context) bool {
	for {
		changed := w.changed.Next()
		hung, lookAgain := w.judge()
		if hung {
			return true
		}
		select {
		case <-changed:
		case <-lookAgain:
		case <-ctx.Done():
			return false
		}
	}
}

func (w *watchdog) judge() (hung bool, lookAgain <-chan time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.holding() || w.waiting > 0 {
		return false, nil
	}
	left := w.limit - time.Since(w.busyUntil)
	w.hung = left <= 0
	return w.hung, time.After(left)
}
