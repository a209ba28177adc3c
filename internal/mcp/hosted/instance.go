package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/child"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

const maxBackoff = 30 * time.Second

// An instance is a provider's server for one user, or for all, across its restarts.
type instance struct {
	provider *provider
	user     string // empty if it is shared
	log      *slog.Logger
	audience *audience

	cacheOnTrial atomic.Bool // a start from the package cache has yet to make its handshake

	mu          sync.Mutex
	current     *run
	latest      *run              // may have ended
	account     map[string]string // of the latest run
	failure     error             // why the latest run ended, if not by our choice
	lastFailure string            // is kept after a restart
	backoff     child.Backoff
	notBefore   time.Time
}

// A request is one that a caller makes of a server.
type request struct {
	party   string // see partyOf; empty for comstar's own
	account map[string]string
	method  string
	params  json.RawMessage
	notify  rpc.Notify // may be nil
}

// ask makes one request, starting the server if need be. If the server
// turns out to have gone before it could get the request, the next one gets it.
func (in *instance) ask(ctx context.Context, req request) (json.RawMessage, error) {
	for retried := false; ; retried = true {
		r, err := in.acquire(ctx, req.account)
		if err != nil {
			return nil, err
		}
		result, err := r.serve(ctx, req, !in.provider.group.OnTerminal)
		gone := r.ctx.Err() != nil || errors.Is(err, errSessionLost)
		in.release(r)
		if !rpc.Unsent(err) || !gone {
			return result, err
		}
		in.abandon(r)
		if retried {
			return nil, err
		}
	}
}

// acquire returns a run that is ready, and keeps it from going idle until release.
func (in *instance) acquire(ctx context.Context, account map[string]string) (*run, error) {
	r, err := in.claim(account)
	if err == nil {
		select {
		case <-r.ready:
			return r, nil
		case <-r.ctx.Done():
			err = context.Cause(r.ctx)
		case <-ctx.Done():
			err = errors.New("it is still starting")
		}
		in.release(r)
	}
	return nil, tool.Faultf(tool.Unavailable, "%s is not available: %s", in.provider.id, err).
		WithHint("try again shortly; if it lasts, check its provider file and the log")
}

func (in *instance) claim(account map[string]string) (*run, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteEnd()
	if !maps.Equal(account, in.account) {
		in.retireLocked()
		in.account, in.notBefore = account, time.Time{}
	}
	if r := in.current; r != nil && r.busy == 0 && wakeup.Closed(r.ready) && r.rules.Outdated() {
		in.retireLocked()
	}
	if in.current == nil {
		if wait := time.Until(in.notBefore); wait > 0 {
			return nil, fmt.Errorf("%w; it may start again in %s", in.failure, wait.Round(100*time.Millisecond))
		}
		r, previous := in.newRun(), in.latest
		if !in.provider.spawn(func() { in.live(r, previous, account) }) {
			return nil, errStopped
		}
		in.current, in.latest = r, r
	}
	in.current.busy++
	return in.current, nil
}

func (in *instance) release(r *run) {
	in.mu.Lock()
	defer in.mu.Unlock()
	r.busy--
	r.lastUsed = time.Now()
	if r.busy == 0 && r != in.current {
		r.end(errStopped)
	}
}

// abandon starts afresh, and lets the run's other calls learn their own outcome.
func (in *instance) abandon(r *run) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteEnd()
	if in.current == r {
		in.current = nil
	}
	if r.busy == 0 {
		r.end(errStopped)
	}
}

// renew replaces a session that the server has forgotten, so that its notifications go on.
func (in *instance) renew(r *run, account map[string]string) {
	in.abandon(r)
	if next, err := in.claim(account); err == nil {
		in.release(next)
	}
}

func (in *instance) retire() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.retireLocked()
}

func (in *instance) retireLocked() {
	in.noteEnd()
	if in.current != nil {
		in.current.end(errStopped)
		in.current = nil
	}
}

// noteEnd takes note of a run that has ended.
func (in *instance) noteEnd() {
	r := in.current
	if r == nil || r.ctx.Err() == nil {
		return
	}
	in.current = nil
	if in.provider.ctx.Err() != nil {
		return
	}
	in.failure = context.Cause(r.ctx)
	in.lastFailure = fmt.Sprintf("at %s: %s", time.Now().Format(time.RFC3339), in.failure)
	in.log.Warn("hosted server failed", "why", in.failure)
	var served time.Duration
	if wakeup.Closed(r.ready) {
		served = time.Since(r.began)
	}
	if in.provider.target.url == nil {
		in.notBefore = time.Now().Add(in.backoff.After(served))
	}
}

// live owns a run from its start to its end.
func (in *instance) live(r, previous *run, account map[string]string) {
	defer r.close()
	defer func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.noteEnd()
		in.provider.group.noteChange()
	}()
	if previous != nil && previous.watchdog != nil && previous.ctx.Err() != nil {
		<-previous.stopped // that child may hold a device or a port
	}
	secrets := slices.AppendSeq(slices.Clone(in.provider.target.secrets), maps.Values(account))
	description, err := in.start(r, account, secrets)
	if err != nil {
		r.end(errors.New(child.Masker(secrets).Replace(err.Error())))
		return
	}
	in.mu.Lock()
	in.failure = nil
	in.mu.Unlock()
	close(r.ready)
	in.provider.refresh(r.client, description, secrets)
	close(r.listed)
	in.provider.group.noteChange()
	for left := in.provider.target.idle; ; left = in.idleLeft(r) {
		select {
		case <-r.toolsChanged:
			wakeup.Sleep(r.ctx, 100*time.Millisecond) // changes come in bursts
			in.provider.refresh(r.client, description, secrets)
		case <-time.After(left):
		case <-r.ctx.Done():
			return
		}
	}
}

// idleLeft stops the run if it has been idle for long enough, and otherwise says when to look again.
func (in *instance) idleLeft(r *run) time.Duration {
	in.mu.Lock()
	defer in.mu.Unlock()
	idle := in.provider.target.idle
	if r.busy > 0 || in.current != r {
		return idle
	}
	if left := idle - time.Since(r.lastUsed); left > 0 {
		return left
	}
	in.retireLocked()
	in.backoff = child.Backoff{Max: maxBackoff}
	return idle
}

func (in *instance) state() (running bool, failure error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.noteEnd()
	r := in.current
	if r != nil && r.watchdog != nil && r.watchdog.overdue() {
		return true, errNotAnswering
	}
	return r != nil && wakeup.Closed(r.ready), in.failure
}

// history says when and why a run last failed. It is empty if none has.
func (in *instance) history() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.lastFailure
}
