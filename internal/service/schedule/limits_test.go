package schedule

import (
	"errors"
	"testing"
)

func TestOneOwnerCannotFillALane(t *testing.T) {
	for _, priority := range []Priority{P0, P1, P2} {
		var s Scheduler
		lane := &Lane{} // with no slot, so that all but P0 wait
		for _, c := range []struct {
			owner string
			fits  int
		}{{"flood", maxShare}, {"other", MaxQueued - maxShare}} {
			for i := range c.fits + 1 {
				if err := s.enter(s.newTurn(lane, Work{Priority: priority, Owner: c.owner})); errors.Is(err, ErrBusy) != (i == c.fits) {
					t.Fatalf("P%d, call %d of %s: %v", priority, i+1, c.owner, err)
				}
			}
		}
	}
}

func TestOwnersTakeTurns(t *testing.T) {
	var s Scheduler
	lane, order := &Lane{}, ""
	for _, owner := range "aaaabbc" {
		_ = s.enter(s.newTurn(lane, Work{Priority: P1, Owner: string(owner)}))
	}
	for _, turn := range lane.queued[P1] {
		order += turn.Owner
	}
	if order != "abcabaa" {
		t.Errorf("the queue is %s", order)
	}
}
