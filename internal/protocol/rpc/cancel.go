package rpc

import (
	"context"
	"errors"
	"slices"
	"sync"

	"comstar/internal/platform/delivery"
)

// ErrCancelled is the cause of a request's context that its client has ended with notifications/cancelled.
var ErrCancelled = errors.New("the client cancelled the request")

type cancelledKey struct{}

// Cancelled closes when the client cancels the request that ctx belongs to, even if it has hung up first.
func Cancelled(ctx context.Context) <-chan struct{} {
	signal, _ := ctx.Value(cancelledKey{}).(chan struct{})
	return signal
}

// InFlight lets notifications/cancelled end the one request that it means,
// though many clients use the same ids.
type InFlight struct {
	mu      sync.Mutex
	running map[requestKey][]*tracked
}

type requestKey struct{ scope, session, id string }

type tracked struct {
	ctx    context.Context
	cancel func()
	ended  chan struct{}
}

// Track returns the request's context; call done when it has been answered. Scope names the caller and the URL.
// If the request is itself a cancellation, Track carries that out, and waits for what it cancels to end.
func (f *InFlight) Track(ctx context.Context, scope string, request *Request) (_ context.Context, done func()) {
	if request.Method == "notifications/cancelled" {
		f.cancel(ctx, requestKey{scope, request.Session, string(request.params.RequestID)})
	}
	if request.ID == nil || request.Method == "" {
		return ctx, func() {}
	}
	signal := make(chan struct{})
	ctx, end := context.WithCancelCause(context.WithValue(ctx, cancelledKey{}, signal))
	mine := &tracked{ctx: ctx, ended: make(chan struct{}), cancel: sync.OnceFunc(func() {
		end(ErrCancelled)
		close(signal)
	})}
	key := requestKey{scope, request.Session, string(request.ID)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.running == nil {
		f.running = map[requestKey][]*tracked{}
	}
	f.running[key] = append(f.running[key], mine)
	return ctx, func() {
		end(nil)
		close(mine.ended)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.running[key] = slices.DeleteFunc(f.running[key], func(other *tracked) bool { return other == mine })
		if len(f.running[key]) == 0 {
			delete(f.running, key)
		}
	}
}

// cancel ends the one request that is meant. With no session, or two matches, there is no
// telling whose that is: none is ended, and none's answer counts as delivered.
func (f *InFlight) cancel(ctx context.Context, key requestKey) {
	f.mu.Lock()
	matches := slices.Clone(f.running[key])
	f.mu.Unlock()
	if key.session == "" || len(matches) != 1 {
		for _, match := range matches {
			delivery.Unwanted(match.ctx)
		}
		return
	}
	matches[0].cancel()
	select { // a side effect has a moment to end before its server hears of this
	case <-matches[0].ended:
	case <-ctx.Done():
	}
}
