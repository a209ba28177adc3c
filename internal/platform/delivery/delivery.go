// Package delivery finds out whether the answer to an HTTP request reached its client.
package delivery

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

type (
	connKey    struct{}
	receiptKey struct{}
)

// ConnContext is for the http.Server whose handler is a [Handler].
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// A receipt belongs to one request.
type receipt struct {
	conn *net.TCPConn // nil on a local socket

	unwanted atomic.Bool

	mu       sync.Mutex
	answered bool
	reports  []func(delivered bool)
}

// Handler lets the code behind next use [Notify] and [Gone].
func Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		current := &receipt{}
		current.conn, _ = r.Context().Value(connKey{}).(*net.TCPConn)
		returned := false
		defer func() { current.settle(w, returned) }()
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), receiptKey{}, current)))
		returned = true
	})
}

func (r *receipt) settle(w http.ResponseWriter, written bool) {
	r.mu.Lock()
	r.answered = true
	reports := r.reports
	r.mu.Unlock()
	if reports == nil {
		return
	}
	report := func(delivered bool) {
		for _, each := range reports {
			each(delivered)
		}
	}
	switch {
	case !written || r.unwanted.Load() || http.NewResponseController(w).Flush() != nil:
		report(false)
	case r.conn == nil:
		report(true)
	default:
		awaitAcknowledgement(r.conn, report)
	}
}

// Notify calls report once, when it is known whether the client's machine has the whole answer
// to the request that ctx belongs to. A caller in this process has it at once.
func Notify(ctx context.Context, report func(delivered bool)) {
	r, ok := ctx.Value(receiptKey{}).(*receipt)
	if !ok || !r.add(report) {
		report(true)
	}
}

func (r *receipt) add(report func(bool)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.answered {
		r.reports = append(r.reports, report)
	}
	return !r.answered
}

// Gone reports whether the caller has left. It asks the socket, since
// a client's next request can overtake the end of its last one's context.
func Gone(ctx context.Context) bool {
	if errors.Is(ctx.Err(), context.Canceled) {
		return true
	}
	r, ok := ctx.Value(receiptKey{}).(*receipt)
	return ok && (r.unwanted.Load() || (r.conn != nil && closedByPeer(r.conn)))
}

// Unwanted says that the client will discard the answer, although it keeps the request open.
func Unwanted(ctx context.Context) {
	if r, ok := ctx.Value(receiptKey{}).(*receipt); ok {
		r.unwanted.Store(true)
	}
}
