package operation

import (
	"fmt"
	"slices"
	"time"

	"comstar/internal/platform/machine"
	"comstar/internal/service/journal"
)

const (
	expireEvery = time.Hour
	lapseEvery  = time.Minute
	// trimEvery is how many operations end between two trims of the history.
	trimEvery = 256
	// retryDisk is how often a disk that refused a write is tried again.
	retryDisk = time.Second
)

func (t *Tracker) tidySoon() {
	select {
	case t.tidy <- struct{}{}:
	default:
	}
}

// maintain keeps the journal small and up to date, until the tracker closes.
func (t *Tracker) maintain() {
	defer t.expire()
	expiry := time.NewTicker(expireEvery)
	defer expiry.Stop()
	lapse := time.NewTicker(machine.Idle(lapseEvery))
	defer lapse.Stop()
	var retry <-chan time.Time
	for first := true; ; {
		select {
		case <-t.tidy:
			if first {
				first = !t.expire()
			}
			_ = t.journal.Trim() // the next expiry reports a disk that refuses
		case <-retry:
		case <-lapse.C:
			t.lapse()
		case <-expiry.C:
			t.expire()
		case <-t.open.Done():
			return
		}
		retry = nil
		if !t.catchUp() {
			retry = time.After(retryDisk)
		}
	}
}

// expire reports whether it was tried.
func (t *Tracker) expire() bool {
	t.mu.Lock()
	keep := t.settings.Keep
	t.mu.Unlock()
	if keep == 0 {
		return false
	}
	if err := t.journal.Expire(keep); err != nil {
		t.log.Warn("cannot expire old operations; free some disk space", "why", err)
	}
	return true
}

// lapse ends the unknown outcomes of sounds, once they hold nothing back.
func (t *Tracker) lapse() {
	unknown, _ := t.journal.Unknown()
	for _, op := range unknown {
		if op.Sound && t.journal.SinceChange(op) >= t.window() {
			op.State = journal.Lapsed
			_ = t.settle(op) // it is tried again in a minute
		}
	}
}

// catchUp writes what the disk refused earlier, and reports whether all is written.
func (t *Tracker) catchUp() bool {
	t.mu.Lock()
	unsaved := slices.Clone(t.unsaved)
	t.mu.Unlock()
	for _, run := range unsaved {
		if !t.saveLate(run) {
			return false
		}
	}
	done := true
	for _, h := range t.allHandovers() {
		if t.wasRefused(h) {
			t.recordDelivery(h)
			done = done && !t.wasRefused(h)
		}
	}
	return done
}

func (t *Tracker) saveLate(run *Run) bool {
	defer t.locks.hold("", run.op.Digest)()
	if run.save() != nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetLocked(run)
	t.unsaved = slices.DeleteFunc(t.unsaved, func(other *Run) bool { return other == run })
	return true
}

func (t *Tracker) wasRefused(h *handover) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return h.refused
}

// Health says why side effects are refused, if they are. It tries the disk at most once a second.
func (t *Tracker) Health() error {
	t.mu.Lock()
	due := time.Since(t.probed) >= retryDisk
	if due {
		t.probed = time.Now()
	}
	t.mu.Unlock()
	if due {
		_ = t.journal.Probe()
	}
	return t.Refusal()
}

// Refusal is like Health, but does not try the disk.
func (t *Tracker) Refusal() error {
	if err := t.journal.Problem(); err != nil {
		return fmt.Errorf("side effects are refused, since the journal cannot be written: %w", err)
	}
	return nil
}
