package router

import (
	"net/http"
	"sync"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/rpc"
)

// What one token may have open at once.
const (
	maxCalls   = 256
	maxStreams = 64
	// maxAsks counts what else is open at hosted servers, such as resources/read.
	maxAsks = 128
	// maxArriving counts the requests whose body is being read, or waits for room.
	maxArriving = 256
	// maxRequests counts every kind, from before its body is read. It leaves room for urgent calls.
	maxRequests = 1024
)

// Limits on a request's headers, beside the server's on their bytes.
const (
	maxHeaders = 200
	// smallHeaders is the size up to which they are not charged to the budget.
	smallHeaders = 4 << 10
)

// admitRequest counts a request against its token, and gives it a claim on the token's budget unless
// it came with one. It returns nil if it has refused the request. Call done in either case.
func (r *Router) admitRequest(w http.ResponseWriter, req *http.Request, token string) (_ *http.Request, done func()) {
	if !r.requests.take(token, 1) {
		rpc.TooMany(w, "this token has 1024 requests open; wait for some to end")
		return nil, func() {}
	}
	ctx, endClaim := req.Context(), func() {}
	if !budget.Opened(ctx) {
		ctx, endClaim = budget.Open(ctx, r.budgets.Of(token))
	}
	done = func() {
		endClaim()
		r.requests.release(token, 1)
	}
	count, size := measureHeaders(req)
	if count > maxHeaders {
		w.Header().Set("Connection", "close")
		http.Error(w, "a request may have at most 200 headers", http.StatusRequestHeaderFieldsTooLarge)
		return nil, done
	}
	if size > smallHeaders && budget.Headers(ctx, 3*size) != nil {
		rpc.TooMany(w, "too many large requests are open; send smaller headers, or wait for some to end")
		return nil, done
	}
	return req.WithContext(ctx), done
}

// read is rpc.Read within the token's quota.
func (r *Router) read(w http.ResponseWriter, req *http.Request, token string) *rpc.Request {
	if !r.arriving.take(token, 1) {
		rpc.TooMany(w, "this token has 256 requests whose bodies are still arriving; wait for some to end")
		return nil
	}
	defer r.arriving.release(token, 1)
	return rpc.Read(w, req)
}

func measureHeaders(req *http.Request) (count, size int) {
	size = len(req.RequestURI)
	for name, values := range req.Header {
		for _, value := range values {
			count++
			size += len(name) + len(value)
		}
	}
	return count, size
}

// A quota keeps one token's flood from starving the others.
type quota struct {
	limit int
	mu    sync.Mutex
	held  map[string]int
}

func (q *quota) take(token string, count int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[token]+count > q.limit {
		return false
	}
	if q.held == nil {
		q.held = map[string]int{}
	}
	q.held[token] += count
	return true
}

func (q *quota) release(token string, count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held[token] -= count
	if q.held[token] == 0 {
		delete(q.held, token)
	}
}
