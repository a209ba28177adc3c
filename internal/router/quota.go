package router

import "sync"

// What one token may have open at once.
const (
	maxCalls   = 256
	maxStreams = 64
)

// A quota keeps one token's flood from starving the others.
type quota struct {
	limit int
	mu    sync.Mutex
	held  map[string]int
}

func (q *quota) take(token string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[token] >= q.limit {
		return false
	}
	if q.held == nil {
		q.held = map[string]int{}
	}
	q.held[token]++
	return true
}

func (q *quota) release(token string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[token]--; q.held[token] == 0 {
		delete(q.held, token)
	}
}
