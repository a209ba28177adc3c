package neural

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"comstar/internal/platform/machine"
	"comstar/internal/platform/wyoming"
	"comstar/internal/protocol/tool"
)

const (
	pollEvery = time.Second
	jobLimit  = 30 * time.Second
)

// Servers run what is installed in a data folder, and follow any later set-up.
type Servers struct {
	dir     string
	private func() []string
	log     *slog.Logger
	ctx     context.Context
	cancel  context.CancelFunc
	polling sync.WaitGroup

	mu         sync.Mutex
	record     Record
	unreadable error
	wanted     []Role
	engines    map[Role]*engine
}

// Open starts no engine before Want. They cannot read the data folder, nor the paths that private lists.
func Open(data string, private func() []string, log *slog.Logger) *Servers {
	dir, _ := filepath.Abs(filepath.Join(data, Folder))
	s := &Servers{dir: dir, private: private, log: log, engines: map[Role]*engine{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.polling.Go(s.poll)
	return s
}

// Close returns once the engines have ended.
func (s *Servers) Close() {
	s.cancel()
	s.polling.Wait()
	s.Want()
}

// Want starts these engines, now or once they are installed, and stops the others.
func (s *Servers) Want(roles ...Role) {
	s.mu.Lock()
	s.wanted = roles
	s.mu.Unlock()
	s.follow()
}

// Language is empty while nothing is installed.
func (s *Servers) Language() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Language
}

// Ask sends an engine the events of one request, and returns those of its answer.
func (s *Servers) Ask(ctx context.Context, role Role, request []wyoming.Event) ([]wyoming.Event, error) {
	s.mu.Lock()
	e := s.engines[role]
	s.mu.Unlock()
	if e == nil {
		return nil, tool.Faultf(tool.Unavailable, "the engine for %s has been stopped", role).WithHint("try again")
	}
	return e.ask(ctx, request)
}

func (s *Servers) poll() {
	for tick := time.Tick(machine.Idle(pollEvery)); ; {
		select {
		case <-tick:
			s.follow()
		case <-s.ctx.Done():
			return
		}
	}
}

// follow makes the running engines those that are installed and wanted.
func (s *Servers) follow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	record, err := readRecord(s.dir)
	if err != nil && s.unreadable == nil {
		s.log.Warn("the installed speech engines are not used", "why", err)
	}
	s.record, s.unreadable = record, err
	for _, role := range []Role{Recogniser, Voice} {
		wanted := record != Record{} && slices.Contains(s.wanted, role)
		if e := s.engines[role]; e != nil && (!wanted || e.program != record.program(role)) {
			e.stop()
			delete(s.engines, role)
		}
		if wanted && s.engines[role] == nil {
			s.engines[role] = s.begin(record.program(role))
		}
	}
}

func (s *Servers) begin(p program) *engine {
	e := &engine{program: p, log: s.log.With("engine", p.model.Name)}
	e.start = func(ctx context.Context) (*process, error) { return start(ctx, s.dir, p, s.private()) }
	e.begin(s.ctx)
	return e
}
