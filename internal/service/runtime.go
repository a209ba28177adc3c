package service

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"

	"comstar/internal/service/journal"
	"comstar/internal/service/operation"
	"comstar/internal/service/schedule"
)

// A Runtime runs the services of a hub or of a terminal.
type Runtime struct {
	operations *operation.Tracker
	journal    *journal.Journal
	log        *slog.Logger
	run        string // terminal.Capabilities's Run
	scheduler  schedule.Scheduler
	recheck    chan struct{}

	open        context.Context
	stop        context.CancelFunc
	reconciling sync.WaitGroup

	mu       sync.Mutex
	services map[string][]*Service // by room; the key of this machine's own is empty
}

// Open opens the journal in a data folder, and starts settling what it left in doubt.
func Open(dir string, log *slog.Logger) (*Runtime, error) {
	operations, err := operation.Open(dir, log)
	if err != nil {
		return nil, err
	}
	r := &Runtime{
		operations: operations, journal: operations.Journal(), log: log, run: rand.Text(),
		recheck: make(chan struct{}, 1), services: map[string][]*Service{},
	}
	r.open, r.stop = context.WithCancel(context.Background())
	operations.OnUnknown = r.Recheck
	r.reconciling.Go(r.reconcile)
	return r, nil
}

// Operations tracks every side effect on this machine, and not only the services'.
func (r *Runtime) Operations() *operation.Tracker { return r.operations }

// Journal is for reading.
func (r *Runtime) Journal() *journal.Journal { return r.journal }

// Close lets what has been sent finish, for a few seconds, then closes the journal and the drivers.
func (r *Runtime) Close() {
	r.stop()
	r.reconciling.Wait()
	r.operations.Close()
	for _, s := range r.Services("") {
		r.closeDriver(s)
	}
}
