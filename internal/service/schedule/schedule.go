// Package schedule decides when a service's calls run, by their priority.
package schedule

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// A Priority belongs to a method.
type Priority int

// The priorities.
const (
	// P0 starts at once, takes no slot, and holds back P2 in every lane while it runs.
	P0 Priority = iota
	// P1 goes ahead of queued P2, and preempts one if no slot is free.
	P1
	// P2 runs when nothing else wants the slot.
	P2
)

// MaxQueued is how many calls of one priority may wait in a lane, and how many P0 may run there.
const MaxQueued = 256

// maxShare is how much of MaxQueued one owner may take.
const maxShare = 224

// ErrBusy is returned past MaxQueued, or past an owner's share of it.
var ErrBusy = errors.New("its queue is full")

// A Scheduler's zero value is ready to use.
type Scheduler struct {
	mu     sync.Mutex
	urgent int
	active map[*Lane]bool
}

// A Lane is one service's slots.
type Lane struct {
	Slots int

	urgent  []*Turn
	running []*Turn
	queued  [3][]*Turn
}

// Work describes a call to the scheduler.
type Work struct {
	Priority Priority
	// Owners take turns in a queue, and none may fill it. Work with no owner has no such limit.
	Owner string
	// Repeatable P2 work may be interrupted.
	Repeatable bool
	// Resumed work was preempted, and goes back to the head of its queue however full that is.
	Resumed bool
}

// A Turn is the right to run.
type Turn struct {
	Work
	// Context ends if the turn is preempted, and for no other reason.
	Context context.Context

	preempt   context.CancelFunc
	granted   chan struct{}
	scheduler *Scheduler
	lane      *Lane
}

// Wait returns once the work may run, or when ctx ends. End the turn after running.
func (s *Scheduler) Wait(ctx context.Context, lane *Lane, work Work) (*Turn, error) {
	t := s.newTurn(lane, work)
	if err := s.enter(t); err != nil {
		return nil, err
	}
	select {
	case <-t.granted:
		return t, nil
	case <-ctx.Done():
		t.End()
		return nil, ctx.Err()
	}
}

func (s *Scheduler) newTurn(lane *Lane, work Work) *Turn {
	t := &Turn{Work: work, granted: make(chan struct{}), scheduler: s, lane: lane}
	t.Context, t.preempt = context.WithCancel(context.Background())
	return t
}

func (s *Scheduler) enter(t *Turn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	lane, queue := t.lane, &t.lane.queued[t.Priority]
	switch {
	case t.Priority == P0 && t.fits(lane.urgent):
		lane.urgent = append(lane.urgent, t)
		s.urgent++
		close(t.granted)
		for other := range s.active {
			other.preempt(len(other.running))
		}
		return nil
	case t.Resumed:
		*queue = slices.Insert(*queue, 0, t)
	case t.Priority != P0 && t.fits(*queue):
		*queue = slices.Insert(*queue, t.place(*queue), t)
	default:
		return ErrBusy
	}
	if s.active == nil {
		s.active = map[*Lane]bool{}
	}
	s.active[lane] = true
	s.fill(lane)
	return nil
}

func (t *Turn) fits(among []*Turn) bool {
	return len(among) < MaxQueued && (t.Owner == "" || t.siblings(among) < maxShare)
}

func (t *Turn) siblings(among []*Turn) (count int) {
	for _, other := range among {
		if other.Owner == t.Owner {
			count++
		}
	}
	return count
}

// place is behind the owner's own work, and ahead of an owner who has had more places.
func (t *Turn) place(queue []*Turn) int {
	own, passed := t.siblings(queue), map[string]int{}
	for i, other := range queue {
		passed[other.Owner]++
		if passed[t.Owner] == own && passed[other.Owner] > own+1 {
			return i
		}
	}
	return len(queue)
}

// End gives up the turn. Call it once.
func (t *Turn) End() {
	s, lane := t.scheduler, t.lane
	s.mu.Lock()
	defer s.mu.Unlock()
	is := func(other *Turn) bool { return other == t }
	if t.Priority == P0 {
		lane.urgent = slices.DeleteFunc(lane.urgent, is)
		s.urgent--
		for other := range s.active {
			s.fill(other)
		}
		return
	}
	lane.running = slices.DeleteFunc(lane.running, is)
	lane.queued[t.Priority] = slices.DeleteFunc(lane.queued[t.Priority], is)
	s.fill(lane)
}

// fill hands out a lane's free slots, and makes room for the P1 that still wait.
func (s *Scheduler) fill(lane *Lane) {
	for _, priority := range []Priority{P1, P2} {
		queue := &lane.queued[priority]
		for len(*queue) > 0 && len(lane.running) < lane.Slots && (priority == P1 || s.urgent == 0) {
			next := (*queue)[0]
			*queue, lane.running = (*queue)[1:], append(lane.running, next)
			close(next.granted)
		}
	}
	lane.preempt(len(lane.queued[P1]))
	if len(lane.running)+len(lane.queued[P1])+len(lane.queued[P2]) == 0 {
		delete(s.active, lane)
	}
}

// preempt sees that up to count turns are giving way, those that started last first.
func (l *Lane) preempt(count int) {
	for _, t := range l.running {
		if t.Context.Err() != nil {
			count--
		}
	}
	for _, t := range slices.Backward(l.running) {
		if count > 0 && t.Priority == P2 && t.Repeatable && t.Context.Err() == nil {
			t.preempt()
			count--
		}
	}
}
