package hosted

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"comstar/internal/platform/child"
	"comstar/internal/platform/sandbox"
	"comstar/internal/protocol/rpc"
)

const (
	childStart  = 3 * time.Minute // npx may have to download it
	remoteStart = 10 * time.Second
)

// A run is one life of a child, or one session with a remote server.
type run struct {
	*client
	began        time.Time
	ready        chan struct{} // closed after the handshake
	listed       chan struct{} // closed after the first attempt to list its tools
	stopped      chan struct{} // closed once nothing of it is left
	toolsChanged chan struct{}
	callers      callers
	followed     followed
	rules        *sandbox.Rules // set before ready; nil unless it is a confined child
	home         *home          // nil for a remote server

	// Under the instance's lock:
	busy     int
	lastUsed time.Time
}

func (in *instance) newRun() *run {
	r := &run{
		client: &client{scope: newScope(in.provider.ctx), account: in.provider.group.Budget, pending: map[string]*question{}},
		began:  time.Now(), toolsChanged: make(chan struct{}, 1),
		ready: make(chan struct{}), listed: make(chan struct{}), stopped: make(chan struct{}),
	}
	r.broadcast = func(method string, params json.RawMessage) {
		switch method {
		case "notifications/tools/list_changed":
			trySend(r.toolsChanged, struct{}{})
		case "notifications/message":
			in.audience.tellLog(params, &r.callers)
		default:
			in.audience.tell(method, params)
		}
	}
	if in.provider.target.url == nil {
		r.watchdog = &watchdog{limit: in.provider.target.hang, probe: r.probe}
	}
	return r
}

// start returns once the server has made the handshake.
func (in *instance) start(r *run, account map[string]string, secrets []string) (rpc.Description, error) {
	limit := childStart
	var web *remote
	if in.provider.target.url != nil {
		web, limit = &remote{client: r.client, roundTrip: in.provider.roundTrip}, remoteStart
		r.wire = web
		r.spawn(func() { <-r.ctx.Done(); web.leave() })
	} else if err := in.startChild(r, account, secrets); err != nil {
		return rpc.Description{}, err
	}
	ctx, cancel := context.WithTimeout(r.ctx, limit)
	defer cancel()
	description, err := r.initialize(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return description, fmt.Errorf("it did not answer initialize within %s", limit)
	} else if err != nil {
		return description, err
	}
	in.noteStarted(account)
	if r.stateless {
		r.spawn(r.followLists)
	} else if web != nil {
		r.spawn(func() {
			if errors.Is(web.listen(), errSessionLost) {
				in.renew(r, account)
			}
		})
	}
	for _, party := range in.audience.parties() {
		r.callers.add(party)
	}
	for _, uri := range in.audience.uris() {
		_, _ = r.send(ctx, request{method: "resources/subscribe", params: rpc.With(nil, "uri", uri)})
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
	if err := r.home.prepare(adapters[p.target.adapter], p.group.Data, account); err != nil {
		return err
	}
	env := slices.Concat(p.target.env, r.home.env, p.target.accountEnv(account))
	err := openPipe(r.client, child.Config{
		Command: in.command(account), Env: env, Dir: r.home.workFolder(p), Sandbox: r.rules,
		Secrets: secrets, Log: in.log, LogWhenHushed: p.target.logStderr,
	})
	if r.rules != nil && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; it must be executable, and outside comstar's data folder", err)
	}
	r.spawn(func() {
		if r.watchdog.awaitHang(r.ctx) {
			r.end(fmt.Errorf("it hung: it answered nothing for %s after a call's deadline, and was stopped", p.target.hang))
		}
	})
	return err
}

// serve makes a caller's request, under the watchdog if the server is a child.
func (r *run) serve(ctx context.Context, req request, deadlineKnown bool) (json.RawMessage, error) {
	if r.watchdog == nil {
		return r.send(ctx, req)
	}
	if !r.watchdog.admit(ctx, r.ctx) {
		return nil, &rpc.NotSent{Cause: cmp.Or(context.Cause(r.ctx), errNotAnswering)}
	}
	sent := time.Now()
	result, err := r.send(ctx, req)
	if err == nil || ctx.Err() == nil {
		r.watchdog.finished()
		return result, err
	}
	due, hasDeadline := ctx.Deadline()
	if !hasDeadline || !deadlineKnown {
		due = sent.Add(usualBudget)
	}
	r.watchdog.abandoned(sent, due)
	return nil, err
}

// send makes a request in the terms of the server's revision.
func (r *run) send(ctx context.Context, req request) (json.RawMessage, error) {
	if req.party != "" && carriesCallersData(req.method) {
		r.callers.add(req.party)
	}
	switch {
	case r.stateless && req.method == "resources/subscribe":
		return json.RawMessage("{}"), r.follow(ctx, textOf(req.params, "uri"))
	case r.stateless && req.method == "resources/unsubscribe":
		r.followed.remove(textOf(req.params, "uri"))
		return json.RawMessage("{}"), nil
	}
	return r.ask(ctx, req.method, req.params, req.notify)
}

// close waits for the run to end, and removes its temporary files.
func (r *run) close() {
	r.stop()
	if r.home != nil {
		r.home.close()
	}
	close(r.stopped)
}
