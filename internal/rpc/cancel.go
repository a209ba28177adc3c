package rpc

import (
	"context"
	"errors"
	"slices"
	"sync"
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
	running map[requestKey][]*context.CancelFunc
}

type requestKey struct{ scope, session, id string }

// Track returns the request's context; call done when it has been answered.
// If the request is itself a cancellation, Track carries that out.
// Scope names the caller and the URL. Clients with no session cannot be told
// apart, so they cancel only by hanging up.
func (f *InFlight) Track(ctx context.Context, scope string, request *Request) (_ context.Context, done func()) {
	if request.Session == "" {
		return ctx, func() {}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if request.Method == "notifications/cancelled" {
		// With two matches there is no telling whose call is meant.
		if matches := f.running[requestKey{scope, request.Session, string(request.params.RequestID)}]; len(matches) == 1 {
			(*matches[0])()
		}
	}
	if request.ID == nil || request.Method == "" {
		return ctx, func() {}
	}
	signal := make(chan struct{})
	ctx, end := context.WithCancelCause(context.WithValue(ctx, cancelledKey{}, signal))
	cancel := context.CancelFunc(sync.OnceFunc(func() {
		end(ErrCancelled)
		close(signal)
	}))
	key := requestKey{scope, request.Session, string(request.ID)}
	if f.running == nil {
		f.running = map[requestKey][]*context.CancelFunc{}
	}
	f.running[key] = append(f.running[key], &cancel)
	return ctx, func() {
		end(nil)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.running[key] = slices.DeleteFunc(f.running[key], func(c *context.CancelFunc) bool { return c == &cancel })
		if len(f.running[key]) == 0 {
			delete(f.running, key)
		}
	}
}
