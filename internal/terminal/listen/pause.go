package listen

import (
	"context"
	"sync"
	"time"

	"comstar/internal/protocol/terminal"
)

// pauses hands the speech so far to whoever waits for the next pause, and keeps none of it.
type pauses struct {
	mu      sync.Mutex
	awaited *pause
}

type pause struct {
	reached chan struct{}
	pcm     []byte // read it after reached
}

func (p *pauses) next() *pause {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.awaited == nil {
		p.awaited = &pause{reached: make(chan struct{})}
	}
	return p.awaited
}

func (p *pauses) reach(pcm []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.awaited != nil {
		p.awaited.pcm = pcm
		close(p.awaited.reached)
		p.awaited = nil
	}
}

// Pause serves terminal.PauseRoute. It never opens the microphone. The answer is empty if the listening ends
// with no further pause, or if none begins within claimWithin.
func (l *Listener) Pause(ctx context.Context, _ terminal.None) (terminal.Heard, error) {
	next, check := l.pauses.next(), time.Tick(claimWithin)
	for {
		select {
		case <-next.reached:
			return terminal.Heard{PCM: next.pcm}, nil
		case <-ctx.Done():
			return terminal.Heard{}, ctx.Err()
		case <-check:
			if l.Room.Snapshot().Listening == nil {
				return terminal.Heard{}, nil
			}
		}
	}
}
