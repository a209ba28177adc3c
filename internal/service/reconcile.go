package service

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"comstar/internal/driver"
	"comstar/internal/journal"
)

const (
	askTimeout = 3 * time.Second
	// A doubt is asked about again after a second, and then ever less often.
	firstRecheck = time.Second
	lastRecheck  = 5 * time.Minute
	expireEvery  = time.Hour
)

// Recheck has the devices asked again about every unknown outcome, soon.
func (r *Runtime) Recheck() {
	select {
	case r.recheck <- struct{}{}:
	default:
	}
}

// tend settles doubts and expires old records, until the runtime closes.
func (r *Runtime) tend() {
	expiry := time.NewTicker(expireEvery)
	defer expiry.Stop()
	defer r.expire()
	var again <-chan time.Time
	for pause := firstRecheck; ; {
		select {
		case <-r.recheck:
			if again != nil && pause == firstRecheck {
				continue // a stream of nudges must not put the asking off
			}
			pause, again = firstRecheck, time.After(firstRecheck/4)
		case <-again:
			if again, pause = nil, min(2*pause, lastRecheck); r.inquireAll() {
				again = time.After(pause)
			}
		case <-expiry.C:
			r.expire()
		case <-r.open.Done():
			return
		}
	}
}

func (r *Runtime) expire() {
	r.mu.Lock()
	keep := r.keep
	r.mu.Unlock()
	if keep == 0 {
		return
	}
	if err := r.journal.Expire(keep); err != nil {
		r.log.Warn("cannot expire old operations", "why", err)
	}
}

// inquireAll reports whether any doubt remains. A device that hangs is asked once a round.
func (r *Runtime) inquireAll() (remaining bool) {
	doubts, err := r.journal.Unknown()
	hung := map[*Service]bool{}
	for _, op := range doubts {
		s, began := r.Service(op.Room, op.Service), time.Now()
		if s == nil || hung[s] || r.inquire(r.open, s, op).State == journal.Unknown {
			remaining, hung[s] = true, hung[s] || time.Since(began) >= askTimeout
		}
	}
	return remaining || err != nil
}

// ask returns the operation as its device knows it, or unchanged.
func (r *Runtime) ask(ctx context.Context, s *Service, op journal.Operation) journal.Operation {
	asker, ok := s.driver.(driver.Asker)
	if !ok {
		return op
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	answer, err := asker.Ask(ctx, driver.Question{Key: op.ID, Device: op.Device, Age: r.journal.Age(op)})
	if m, _ := s.Method(op.Method); err == nil && answer.Done {
		op = committed(op, m, answer.Output)
		if len(answer.Output) == 0 {
			op.Output, op.Cause = json.RawMessage("{}"), ""
		}
	} else if err == nil {
		op.State, op.Cause = journal.Failed, "the device says that it did not happen"
	}
	return op
}

// inquire is ask for an operation in the journal, which it settles if the device knows.
func (r *Runtime) inquire(ctx context.Context, s *Service, op journal.Operation) journal.Operation {
	known := r.ask(ctx, s, op)
	if known.State == journal.Unknown {
		return op
	}
	if err := r.settle(known); err != nil {
		if stored, _ := r.journal.ByID(op.ID); stored != nil {
			return *stored
		}
		return op
	}
	r.log.Info("the device settled an unknown operation", "operation", op.ID, "state", known.State)
	return known
}

// settle stores an outcome, unless the operation already has one.
func (r *Runtime) settle(op journal.Operation) error {
	r.settling.Lock()
	defer r.settling.Unlock()
	stored, err := r.journal.ByID(op.ID)
	if err != nil {
		return err
	}
	if stored == nil || stored.State != journal.Unknown {
		return fmt.Errorf("operation %s is not in doubt; `comstar operations` shows its state", op.ID)
	}
	return r.journal.Finish(op)
}

// Resolve settles an unknown operation on a person's word.
func (r *Runtime) Resolve(ctx context.Context, id string, happened bool) error {
	op, err := r.journal.ByID(id)
	if err != nil {
		return err
	} else if op == nil {
		return fmt.Errorf("there is no operation %.64q; `comstar reconcile --list` shows those in doubt", id)
	}
	if op.State, op.Cause = journal.Failed, "settled by the operator"; happened {
		op.State, op.Cause, op.Output = journal.Committed, "", json.RawMessage("{}")
	}
	if err := r.settle(*op); err != nil {
		return err
	}
	r.log.Info("the operator settled an unknown operation", "operation", id, "state", op.State)
	if s := r.Service(op.Room, op.Service); s != nil && op.Room != "" {
		s.driver.(*remote).tell(ctx, *op)
	}
	return nil
}
