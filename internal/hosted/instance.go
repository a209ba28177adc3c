package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"comstar/internal/child"
	"comstar/internal/rpc"
	"comstar/internal/sandbox"
	"comstar/internal/tool"
)

const (
	childStart  = 3 * time.Minute // npx may have to download it
	remoteStart = 10 * time.Second
	maxBackoff  = 30 * time.Second
)

// An instance is a provider's server for one user, or for all, across its restarts.
type instance struct {
	provider *provider
	user     string // empty if it is shared
	log      *slog.Logger
	audience audience

	mu        sync.Mutex
	current   *run
	account   map[string]string // of the latest run
	failure   error             // why the latest run ended, if not by our choice
	backoff   child.Backoff
	notBefore time.Time
}

// A run is one life of a child, or one session with a remote server.
type run struct {
	*client
	began        time.Time
	ready        chan struct{} // closed after the handshake
	listed       chan struct{} // closed after the first attempt to list its tools
	toolsChanged chan struct{}
	rules        *sandbox.Rules // set before ready; nil unless it is a confined child
	home         *home          // nil for a remote server

	// Under the instance's lock:
	busy     int
	lastUsed time.Time
}

// ask makes one request, starting the server if need be.
func (in *instance) ask(ctx context.Context, account map[string]string, method string, params json.RawMessage, notify rpc.Notify) (result json.RawMessage, err error) {
	for range 2 {
		var r *run
		if r, err = in.acquire(ctx, account); err != nil {
			return nil, err
		}
		result, err = r.ask(ctx, method, params, notify)
		in.release(r)
		if !rpc.Unsent(err) || !errors.Is(err, errSessionLost) {
			break
		}
		in.abandon(r)
	}
	return result, err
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
	if r := in.current; r != nil && r.busy == 0 && closed(r.ready) && r.rules.Outdated() {
		in.retireLocked()
	}
	if in.current == nil {
		if wait := time.Until(in.notBefore); wait > 0 {
			return nil, fmt.Errorf("%w; it may start again in %s", in.failure, wait.Round(100*time.Millisecond))
		}
		r := &run{began: time.Now(), ready: make(chan struct{}), listed: make(chan struct{}), toolsChanged: make(chan struct{}, 1)}
		r.client = &client{scope: newScope(in.provider.ctx), pending: map[string]*question{}, broadcast: func(method string, params json.RawMessage) {
			if method == "notifications/tools/list_changed" {
				offer(r.toolsChanged, struct{}{})
			} else {
				in.audience.tell(method, params)
			}
		}}
		if !in.provider.spawn(func() { in.live(r, account) }) {
			return nil, errStopped
		}
		in.current = r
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
	if in.noteEnd(); in.current == r {
		in.current = nil
	}
	if r.busy == 0 {
		r.end(errStopped)
	}
}

func (in *instance) retire() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.retireLocked()
}

func (in *instance) retireLocked() {
	if in.noteEnd(); in.current != nil {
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
	in.log.Warn("hosted server failed", "why", in.failure)
	var served time.Duration
	if closed(r.ready) {
		served = time.Since(r.began)
	}
	if in.provider.target.url == nil {
		in.notBefore = time.Now().Add(in.backoff.After(served))
	}
}

// live owns a run from its start to its end.
func (in *instance) live(r *run, account map[string]string) {
	defer r.close()
	defer func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		in.noteEnd()
	}()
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
	for left := in.provider.target.idle; ; left = in.idleLeft(r) {
		select {
		case <-r.toolsChanged:
			pause(r.ctx, 100*time.Millisecond) // changes come in bursts
			in.provider.refresh(r.client, description, secrets)
		case <-time.After(left):
		case <-r.ctx.Done():
			return
		}
	}
}

func (in *instance) start(r *run, account map[string]string, secrets []string) (description rpc.Description, err error) {
	t, limit := in.provider.target, childStart
	var web *remote
	if t.url != nil {
		web, limit = &remote{client: r.client, roundTrip: in.provider.roundTrip}, remoteStart
		r.wire = web
		r.spawn(func() { <-r.ctx.Done(); web.leave() })
	} else if err := in.startChild(r, account, secrets); err != nil {
		return description, err
	}
	ctx, cancel := context.WithTimeout(r.ctx, limit)
	defer cancel()
	if description, err = r.greet(ctx); errors.Is(err, context.DeadlineExceeded) {
		return description, fmt.Errorf("it did not answer initialize within %s", limit)
	} else if err != nil {
		return description, err
	}
	if r.stateless {
		const changes = `{"notifications":{"toolsListChanged":true,"promptsListChanged":true,"resourcesListChanged":true}}`
		r.spawn(func() { _, _ = r.ask(r.ctx, "subscriptions/listen", json.RawMessage(changes), nil) })
	} else if web != nil {
		r.spawn(web.listen)
	}
	for _, uri := range in.audience.uris() {
		_, _ = r.ask(ctx, "resources/subscribe", rpc.With(nil, "uri", uri), nil)
	}
	return description, nil
}

func (in *instance) startChild(r *run, account map[string]string, secrets []string) error {
	p := in.provider
	r.rules = p.rules()
	if in.user != "" {
		r.home = p.userHome(r.rules, in.user, account)
	} else {
		r.home = p.sharedHome(r.rules)
	}
	if r.home.err != nil {
		in.log.Warn("hosted server starts without a folder of its own; check the disk", "why", r.home.err)
	}
	env := slices.Concat(p.target.env, r.home.env)
	for name, value := range account {
		env = append(env, name+"="+value)
	}
	err := openPipe(r.client, child.Config{Command: p.target.command, Env: env, Dir: p.target.dir, Secrets: secrets, Log: in.log, Sandbox: r.rules})
	if r.rules != nil && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; it must be executable, and outside comstar's data folder", err)
	}
	return err
}

// close waits for the run to end, and removes its temporary files.
func (r *run) close() {
	r.stop()
	if r.home != nil {
		r.home.close()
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
	return in.current != nil && closed(in.current.ready), in.failure
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
