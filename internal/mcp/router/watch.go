package router

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"comstar/internal/protocol/caller"
)

var errAccessWithdrawn = errors.New("a new configuration has taken this tool away from the caller")

// watchedCalls are the running calls that a new configuration can forbid. Ending one takes it out of any queue.
type watchedCalls struct {
	mu    sync.Mutex
	calls map[*watchedCall]bool
}

type watchedCall struct {
	who    caller.Caller
	target route
	end    context.CancelCauseFunc
}

func (w *watchedCalls) add(ctx context.Context, who caller.Caller, target route) (_ context.Context, remove func()) {
	if !who.Guest && who.Agent == "" && len(who.Rooms) == 0 {
		return ctx, func() {}
	}
	permitted, end := context.WithCancelCause(context.Background())
	ctx, release := caller.WithGrant(ctx, permitted)
	call := &watchedCall{who, target, end}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls == nil {
		w.calls = map[*watchedCall]bool{}
	}
	w.calls[call] = true
	return ctx, func() {
		release()
		end(nil)
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.calls, call)
	}
}

// recheckCalls ends the calls that would now be refused. One whose provider is gone carries on.
func (r *Router) recheckCalls() {
	r.watched.mu.Lock()
	defer r.watched.mu.Unlock()
	r.mu.RLock()
	defer r.mu.RUnlock()
	for call := range r.watched.calls {
		target := call.target
		target.provider = cmp.Or(r.providers[target.provider.Address()], target.provider)
		if !r.policy.permits(call.who, target) {
			call.end(errAccessWithdrawn)
		}
	}
}
