// Package operation sees that no side effect is silently repeated, whatever kind of tool it belongs to.
// [Tracker.Do] decides whether a call is new (admit.go), journals it around its action (run.go),
// and keeps its outcome until the caller has it (handover.go).
package operation

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/protocol/roomid"
	"comstar/internal/service/journal"
)

const (
	// closeGrace is how long a side effect that has been sent may delay a shutdown.
	closeGrace = 5 * time.Second

	defaultKeep        = 7 * 24 * time.Hour
	defaultRetryWindow = 10 * time.Minute
)

// Settings come from the configuration. Zero means the default.
type Settings struct {
	// Keep is how long a settled operation is remembered.
	Keep time.Duration
	// RetryWindow is how long an identical call counts as a retry.
	RetryWindow time.Duration
}

// A Tracker runs the side effects of a hub or of a terminal, over one journal.
type Tracker struct {
	// OnUnknown is told whenever an outcome is unknown, and must not block. Set it before the first call.
	OnUnknown func()

	journal  *journal.Journal
	digests  digester
	log      *slog.Logger
	locks    locks
	answers  answers
	settling sync.Mutex
	working  sync.WaitGroup
	tidy     chan struct{}
	rooms    atomic.Pointer[roomid.Table]

	open, alive     context.Context // for starting actions, and for finishing them
	refuse, abandon context.CancelFunc

	mu        sync.Mutex
	settings  Settings // zero until Configure
	byKey     map[string]*Run
	byDigest  map[string][]*Run
	handovers map[string][]*handover // by digest
	unsaved   []*Run                 // ended, and waiting for the disk
	finished  int
	probed    time.Time
}

// Open opens the journal in a data folder.
func Open(dir string, log *slog.Logger) (*Tracker, error) {
	j, err := journal.Open(filepath.Join(dir, "journal.db"))
	if err != nil {
		return nil, err
	}
	t := &Tracker{
		journal: j, digests: loadDigester(dir, log), log: log, tidy: make(chan struct{}, 1),
		byKey: map[string]*Run{}, byDigest: map[string][]*Run{}, handovers: map[string][]*handover{},
	}
	t.open, t.refuse = context.WithCancel(context.Background())
	t.alive, t.abandon = context.WithCancel(context.Background())
	t.working.Go(t.maintain)
	return t, nil
}

// Configure applies from now on. Nothing expires before the first call.
func (t *Tracker) Configure(s Settings) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.settings.RetryWindow = cmp.Or(s.RetryWindow, defaultRetryWindow)
	t.settings.Keep = max(cmp.Or(s.Keep, defaultKeep), t.settings.RetryWindow)
	t.tidySoon()
}

func (t *Tracker) window() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cmp.Or(t.settings.RetryWindow, defaultRetryWindow)
}

// SetRooms has operations stored under their rooms' ids, so that a rename frees no key and ends no doubt. Call it before the first call.
func (t *Tracker) SetRooms(ids *roomid.Table) { t.rooms.Store(ids) }

// RoomOf is the present key of an operation's room.
func (t *Tracker) RoomOf(op journal.Operation) string { return t.rooms.Load().Key(op.Room) }

// Journal is for reading.
func (t *Tracker) Journal() *journal.Journal { return t.journal }

// Close lets what has been sent finish, for a few seconds, and then closes the journal.
func (t *Tracker) Close() {
	t.awaitHandovers()
	t.mu.Lock()
	t.refuse()
	t.mu.Unlock()
	defer time.AfterFunc(closeGrace, t.abandon).Stop()
	t.working.Wait()
	t.abandon()
	t.catchUp()
	_ = t.journal.Close()
}
