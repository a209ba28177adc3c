package service

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"comstar/internal/journal"
	"comstar/internal/service/schedule"
	"comstar/internal/tool"
)

const (
	// defaultKeep is how long a settled operation is remembered.
	defaultKeep = 7 * 24 * time.Hour
	// closeGrace is how long a side effect that has been sent may delay a shutdown.
	closeGrace = 5 * time.Second
)

// A Runtime runs the services of a hub or of a terminal, over one journal.
type Runtime struct {
	journal   *journal.Journal
	log       *slog.Logger
	scheduler schedule.Scheduler
	locks     locks
	settling  sync.Mutex
	recheck   chan struct{}
	working   sync.WaitGroup

	open, alive     context.Context // for starting attempts, and for finishing them
	refuse, abandon context.CancelFunc

	mu            sync.Mutex
	keep          time.Duration         // zero until Apply
	services      map[string][]*Service // by room; the key of this machine's own is empty
	byKeyName     map[string]*operation
	byFingerprint map[string][]*operation
}

// Open opens the journal at path, and starts settling what it left in doubt.
func Open(path string, log *slog.Logger) (*Runtime, error) {
	j, err := journal.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Runtime{
		journal: j, log: log, recheck: make(chan struct{}, 1),
		services: map[string][]*Service{}, byKeyName: map[string]*operation{}, byFingerprint: map[string][]*operation{},
	}
	r.open, r.refuse = context.WithCancel(context.Background())
	r.alive, r.abandon = context.WithCancel(context.Background())
	r.working.Go(r.tend)
	return r, nil
}

// Journal is for reading.
func (r *Runtime) Journal() *journal.Journal { return r.journal }

// Close lets what has been sent finish, for a few seconds, then closes the drivers and the journal.
func (r *Runtime) Close() {
	r.mu.Lock()
	r.refuse()
	own := r.services[""]
	r.mu.Unlock()
	defer time.AfterFunc(closeGrace, r.abandon).Stop()
	r.working.Wait()
	r.abandon()
	for _, s := range own {
		r.closeDriver(s)
	}
	_ = r.journal.Close()
}

func (r *Runtime) start(op *operation) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() != nil {
		return tool.Faultf(tool.Unavailable, "comstar is shutting down")
	}
	if op.intent.method.SideEffect {
		r.byFingerprint[op.Fingerprint] = append(r.byFingerprint[op.Fingerprint], op)
		if name := op.intent.keyName(); name != "" {
			op.keyNames, r.byKeyName[name] = []string{name}, op
		}
	}
	r.working.Go(func() { r.run(op) })
	return nil
}

// run takes an operation from intent to outcome.
func (r *Runtime) run(op *operation) {
	defer op.giveUp()
	o, begun := op.act(r)
	if o.State == journal.Unknown {
		if o.Operation = r.ask(r.alive, op.intent.service, o.Operation); o.State == journal.Failed {
			o.fault = tool.Faultf(tool.Unavailable, "no answer came, and %s", o.Cause).WithHint("calling again is safe")
		}
	}
	o.Cause = op.intent.mask(o.Cause)
	if o.fault != nil {
		masked := *o.fault
		masked.Message, o.fault = op.intent.mask(masked.Message), &masked
	}
	var err error
	if begun {
		err = r.journal.Finish(o.Operation)
	}
	op.mu.Lock()
	op.ended = o.State
	op.mu.Unlock()
	if op.outcome = o; err == nil {
		r.forget(op)
	}
	close(op.done)
	if err != nil {
		r.log.Error("cannot write an outcome to the journal, and will keep trying; free some disk space", "operation", op.ID, "state", o.State, "why", err)
		r.persist(op)
	}
	if o.State == journal.Unknown {
		r.log.Warn("an operation's outcome is unknown; `comstar reconcile --list` shows it", "operation", op.ID, "service", op.Service, "method", op.Method)
		r.Recheck()
	}
}

// persist keeps an operation in memory, where it still answers its key, until the disk takes it.
func (r *Runtime) persist(op *operation) {
	for r.journal.Finish(op.outcome.Operation) != nil {
		select {
		case <-time.After(time.Second):
		case <-r.open.Done():
			return
		}
	}
	r.forget(op)
}

func (r *Runtime) forget(op *operation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	op.forgotten = true
	for _, name := range op.keyNames {
		if r.byKeyName[name] == op {
			delete(r.byKeyName, name)
		}
	}
	r.byFingerprint[op.Fingerprint] = slices.DeleteFunc(r.byFingerprint[op.Fingerprint], func(other *operation) bool { return other == op })
	if len(r.byFingerprint[op.Fingerprint]) == 0 {
		delete(r.byFingerprint, op.Fingerprint)
	}
}
