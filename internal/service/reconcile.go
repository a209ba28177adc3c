package service

import (
	"context"
	"encoding/json"
	"time"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
)

const (
	askTimeout = 3 * time.Second
	// An unknown outcome is asked about again after a second, and then ever less often.
	firstRecheck = time.Second
	lastRecheck  = 5 * time.Minute
)

// Recheck has the devices asked again about every unknown outcome, soon.
func (r *Runtime) Recheck() {
	select {
	case r.recheck <- struct{}{}:
	default:
	}
}

// reconcile asks the devices about what is in doubt, until the runtime closes.
func (r *Runtime) reconcile() {
	var again <-chan time.Time
	for pause := firstRecheck; ; {
		select {
		case <-r.recheck:
			if again != nil && pause == firstRecheck {
				continue // a stream of nudges must not put the asking off
			}
			pause, again = firstRecheck, time.After(firstRecheck/4)
		case <-again:
			again, pause = nil, min(2*pause, lastRecheck)
			if r.askAll() {
				again = time.After(pause)
			}
		case <-r.open.Done():
			return
		}
	}
}

// askAll reports whether any outcome is still unknown. A device that hangs is asked once a round.
func (r *Runtime) askAll() (remaining bool) {
	unknown, err := r.journal.Unknown()
	hung := map[*Service]bool{}
	for _, op := range unknown {
		s := r.Service(r.operations.RoomOf(op), op.Service)
		if s == nil {
			continue // a reload or a terminal's greeting brings it back, and rechecks
		}
		began := time.Now()
		if hung[s] || !r.operations.AskDevice(r.open, op, s.ask) {
			remaining = true
			hung[s] = hung[s] || time.Since(began) >= askTimeout
		}
	}
	return remaining || err != nil
}

// ask returns the operation as its device knows it, or unchanged.
func (s *Service) ask(ctx context.Context, op journal.Operation) operation.Outcome {
	asker, ok := s.driver.(driver.Asker)
	if !ok {
		return operation.Outcome{Operation: op}
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	answer, err := asker.Ask(ctx, driver.Question{Key: op.ID, Device: op.Device, Age: s.runtime.journal.Age(op)})
	switch {
	case err != nil:
		return operation.Outcome{Operation: op}
	case !answer.Done:
		const cause = "the device says that it did not happen"
		outcome := operation.Refuse(op, tool.Faultf(tool.Unavailable, "no answer came, and "+cause).WithHint("calling again is safe"))
		outcome.Cause = cause
		return outcome
	case len(answer.Output) == 0:
		op.State, op.Cause, op.Output = journal.Committed, "", json.RawMessage("{}")
		return operation.Outcome{Operation: op}
	}
	m, _ := s.Method(op.Method)
	return m.committed(op, answer.Output, m.secretsUnknown)
}

// Resolve settles an unknown operation on a person's decision.
func (r *Runtime) Resolve(ctx context.Context, id string, happened bool) error {
	op, err := r.operations.Resolve(id, happened)
	if err != nil {
		return err
	}
	if s := r.Service(r.operations.RoomOf(op), op.Service); s != nil && op.Room != "" {
		s.driver.(*remote).reportSettled(ctx, op)
	}
	return nil
}
