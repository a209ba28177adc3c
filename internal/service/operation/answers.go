package operation

import "sync"

// Limits on the answers that are held in memory for a replay.
const (
	maxAnswer      = 1 << 20
	maxAnswerBytes = 8 << 20
	maxAnswers     = 8192
)

// answers holds what may not reach the disk. The oldest make room.
type answers struct {
	mu    sync.Mutex
	byID  map[string][]byte
	order []string
	bytes int
}

func (a *answers) put(id string, answer []byte) {
	if len(answer) == 0 || len(answer) > maxAnswer {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.byID == nil {
		a.byID = map[string][]byte{}
	}
	a.dropLocked(id)
	a.byID[id] = answer
	a.order = append(a.order, id)
	a.bytes += len(answer)
	for a.bytes > maxAnswerBytes || len(a.order) > maxAnswers {
		a.dropLocked(a.order[0])
		a.order = a.order[1:]
	}
}

func (a *answers) get(id string) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.byID[id]
}

func (a *answers) drop(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dropLocked(id)
}

func (a *answers) dropLocked(id string) {
	a.bytes -= len(a.byID[id])
	delete(a.byID, id)
}
