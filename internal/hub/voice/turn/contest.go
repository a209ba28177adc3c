package turn

import (
	"context"
	"slices"
	"sync"
	"time"

	"comstar/internal/hub/voice/earshot"
	"comstar/internal/platform/wakeup"
)

const (
	// rivalGrace is how long after the end of speech a room waits for another that is still listening.
	rivalGrace = 600 * time.Millisecond
	// lateRival is how long a terminal keeps a request for a hub that has not heard of its wake word yet.
	lateRival = 4 * time.Second
)

// A contest lets only one of the rooms that heard a request answer it. Its zero value is ready to use.
type contest struct {
	changed wakeup.Signal

	mu      sync.Mutex
	entries []*entry // those that are listening, or lately were
	count   int
}

type stage int

const (
	listening stage = iota
	transcribing
	ready
	answering
	out
)

// An entry is one room's listening. The contest's lock guards it.
type entry struct {
	contest *contest
	number  int
	room    string
	rivals  []*entry // other rooms' at about the same time
	stage   stage

	began, ended time.Time
	sound        func() *earshot.Sound // measured only if there is a rival
	words        []string
}

// enter is called before a room listens. Follow it with heard, and in the end with leave.
func (c *contest) enter(room string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.count++
	e := &entry{contest: c, number: c.count, room: room, began: time.Now()}
	for _, other := range c.entries {
		if other.room != room && other.stage != out {
			e.rivals = append(e.rivals, other)
			if other.stage < answering {
				other.rivals = append(other.rivals, e)
			}
		}
	}
	c.entries = append(c.entries, e)
	return e
}

func (e *entry) update(change func()) {
	e.contest.mu.Lock()
	defer e.contest.mu.Unlock()
	change()
	e.contest.changed.Raise()
}

func (e *entry) heard(pcm []byte) {
	e.update(func() {
		e.stage, e.ended = transcribing, time.Now()
		e.sound = sync.OnceValue(func() *earshot.Sound { return earshot.Measure(pcm) })
		if len(pcm) == 0 {
			e.stage = out
		}
	})
	time.AfterFunc(lateRival, func() {
		e.update(func() {
			e.contest.entries = slices.DeleteFunc(e.contest.entries, func(other *entry) bool { return other == e })
		})
	})
}

func (e *entry) leave() {
	e.update(func() {
		e.rivals = nil
		if e.stage != answering {
			e.stage = out
		}
	})
}

// wins is false if another room answers the same request. With no rival it does not wait, and it waits no longer than ctx.
func (e *entry) wins(ctx context.Context, words []string) bool {
	e.update(func() { e.stage, e.words = ready, words })
	grace, cancel := context.WithDeadline(ctx, e.ended.Add(rivalGrace))
	defer cancel()
	for {
		changed := e.contest.changed.Next()
		until := grace
		if grace.Err() != nil {
			until = ctx
		}
		if now := e.decide(ctx, until == grace); now != ready {
			return now == answering
		}
		select {
		case <-changed:
		case <-until.Done():
		}
	}
}

// decide leaves the entry ready while a rival might have heard better. Ranks are in one order, so no two wait for each other.
func (e *entry) decide(ctx context.Context, patient bool) stage {
	e.contest.mu.Lock()
	defer e.contest.mu.Unlock()
	goesFirst := func(rival *entry) bool {
		if rival.stage == listening {
			return patient
		}
		return rival.stage < answering && rival.outranks(e)
	}
	if ctx.Err() == nil && slices.ContainsFunc(e.rivals, goesFirst) {
		return ready
	}
	e.stage = answering
	if slices.ContainsFunc(e.rivals, e.answeredBy) {
		e.stage = out
	}
	e.contest.changed.Raise()
	return e.stage
}

func (e *entry) wordless() bool { return e.stage >= ready && len(e.words) == 0 }

func (e *entry) outranks(other *entry) bool {
	if e.wordless() != other.wordless() {
		return other.wordless()
	}
	if mine, theirs := e.sound().Clarity, other.sound().Clarity; mine != theirs {
		return mine > theirs
	}
	return e.number < other.number
}

// answeredBy goes by the sound as well as the words, since a distant room mishears.
func (e *entry) answeredBy(rival *entry) bool {
	if rival.stage != answering || (rival.wordless() && !e.wordless()) {
		return false
	}
	together := e.began.Before(rival.ended) && rival.began.Before(e.ended)
	if together && (e.wordless() || slices.Equal(e.words, rival.words)) {
		return true
	}
	return earshot.Same(e.sound(), rival.sound())
}
