package router

import (
	"net/http"
	"sync"

	"comstar/internal/rpc"
)

// What one token may have open at once.
const (
	maxCalls   = 256
	maxStreams = 64
	// maxRequests counts every kind, from before its body is read. It leaves room for urgent calls.
	maxRequests = 1024
	// maxBodyBytes counts bodies over smallBody, so that uploads do not shut out a call.
	maxBodyBytes = 64 << 20
	smallBody    = 16 << 10
)

// read is rpc.Read within the token's quotas. Call done once the request, unless nil, has been answered.
func (r *Router) read(w http.ResponseWriter, req *http.Request, token string) (request *rpc.Request, done func()) {
	size := int(min(req.ContentLength, rpc.MaxRequest))
	if size < 0 {
		size = rpc.MaxRequest // until it has arrived
	}
	if !r.requests.take(token, 1) {
		tooMany(w, "this token has 1024 requests open; wait for some to end")
		return nil, func() {}
	}
	if size > smallBody && !r.bodies.take(token, size) {
		r.requests.release(token, 1)
		tooMany(w, "this token's open requests would hold over 64 MiB; wait for some to end")
		return nil, func() {}
	}
	request = rpc.Read(w, req)
	if size <= smallBody {
		return request, func() { r.requests.release(token, 1) }
	}
	if request != nil && len(request.Body) < size {
		r.bodies.release(token, size-len(request.Body))
		size = len(request.Body)
	}
	return request, func() {
		r.bodies.release(token, size)
		r.requests.release(token, 1)
	}
}

func tooMany(w http.ResponseWriter, text string) {
	w.Header().Set("Connection", "close")
	http.Error(w, text, http.StatusTooManyRequests)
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
	if q.held[token] -= count; q.held[token] == 0 {
		delete(q.held, token)
	}
}
