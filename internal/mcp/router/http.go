package router

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
)

// Serve answers /mcp, /mcp/ID and /mcp/ID/ROOM for a caller who has been identified.
func (r *Router) Serve(w http.ResponseWriter, req *http.Request, who caller.Caller) {
	r.ServeAddress(w, req, who, strings.Trim(strings.TrimPrefix(req.URL.Path, "/mcp"), "/"), !r.currentPolicy().conversational(who))
}

// ServeAddress answers for the provider with this address. Unless forward is set, it never
// hands the request to the provider's own endpoint: it needs no session, and its list is filtered.
func (r *Router) ServeAddress(w http.ResponseWriter, req *http.Request, who caller.Caller, address string, forward bool) {
	e, refused := r.endpoint(who, address)
	if e == nil {
		r.log.Info("refused", "user", who.User, "token", who.Token, "url", "/mcp/"+clip(address), "status", refused.status)
		http.Error(w, refused.text, refused.status)
		return
	}
	if rpc.RefuseOldTransport(w, req) {
		return
	}
	req, release := r.admitRequest(w, req, who.Token)
	defer release()
	if req == nil {
		return
	}
	request := r.read(w, req, who.Token)
	switch {
	case request == nil:
	case request.Batch == nil:
		e.serve(w, req, request, address, forward)
	default:
		turns := r.inFlight.Turns(req.Context(), who.Token+"/"+address, request.Session, request.Batch)
		rpc.AnswerBatch(w, req, turns, func(w http.ResponseWriter, req *http.Request, request *rpc.Request) {
			now, refused := r.endpoint(who, address) // a reload may have come between two messages
			if now == nil {
				http.Error(w, refused.text, refused.status)
				return
			}
			ctx, endClaim := budget.Open(req.Context(), r.budgets.Of(who.Token))
			defer endClaim()
			now.serve(w, req.WithContext(ctx), request, address, forward)
		})
	}
}

// serve answers one message.
func (e *endpoint) serve(w http.ResponseWriter, req *http.Request, request *rpc.Request, address string, forward bool) {
	r, who := e.router, e.who
	ctx, done := r.inFlight.Track(req.Context(), who.Token+"/"+address, request)
	defer done()
	if request.Listens(req.Method) {
		if !r.streams.take(who.Token, 1) {
			http.Error(w, "this token has too many streams open; close some", http.StatusTooManyRequests)
			return
		}
		defer r.streams.release(who.Token, 1)
		var end func()
		ctx, end = r.whileOpen(ctx, who, address)
		defer end()
	}
	if e.asksServer(req.Method, request) {
		if !r.asks.take(who.Token, 1) {
			rpc.TooMany(w, "this token has 128 requests other than calls open at hosted servers; wait for some to end")
			return
		}
		defer r.asks.release(who.Token, 1)
	}
	req = req.WithContext(ctx)
	if !forward || e.provider == nil || e.provider.Upstream == nil || !e.forward(w, req, request) {
		rpc.Answer(w, req, request, e) // a tools/call goes on to Router.run
	}
}

// asksServer reports whether a hosted server may get a request that is neither a call nor a stream.
func (e *endpoint) asksServer(httpMethod string, request *rpc.Request) bool {
	hosted := e.provider != nil && e.provider.foreign()
	return hosted && request.Method != "tools/call" && !request.Listens(httpMethod)
}

// whileOpen ends a stream when the router drains, or a new configuration takes its URL away from the caller.
func (r *Router) whileOpen(ctx context.Context, who caller.Caller, address string) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer cancel()
		for {
			changed := r.changed.Next()
			if e, _ := r.endpoint(who, address); e == nil {
				return
			}
			select {
			case <-changed:
			case <-r.draining.Done():
				return
			case <-ctx.Done():
				return
			}
		}
	})
	return ctx, func() {
		cancel()
		watching.Wait()
	}
}
