package schedule

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func granted(t *Turn) bool {
	select {
	case <-t.granted:
		return true
	default:
		return false
	}
}

// TestAnyOrderOfArrivalsAndEnds judges the scheduler by what the turns can see.
func TestAnyOrderOfArrivalsAndEnds(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		var s Scheduler
		var turns []*Turn // in order of arrival
		lanes := []*Lane{{Slots: 1}, {Slots: 3}}
		t.Repeat(map[string]func(*rapid.T){
			"arrive": func(t *rapid.T) {
				work := Work{Priority: rapid.SampledFrom([]Priority{P2, P2, P1, P0}).Draw(t, "priority"), Repeatable: rapid.Bool().Draw(t, "repeatable")}
				turn := s.newTurn(rapid.SampledFrom(lanes).Draw(t, "lane"), work)
				if err := s.enter(turn); err != nil {
					t.Fatal(err)
				}
				turns = append(turns, turn)
			},
			"end": func(t *rapid.T) {
				if len(turns) > 0 {
					i := rapid.IntRange(0, len(turns)-1).Draw(t, "turn")
					turns[i].End()
					turns = slices.Delete(turns, i, i+1)
				}
			},
			"": func(t *rapid.T) {
				for _, lane := range lanes {
					checkLane(t, lane, turns)
				}
			},
		})
		for _, turn := range turns {
			turn.End()
		}
		if len(s.active) != 0 || s.urgent != 0 {
			t.Fatalf("left behind %d lanes and %d urgent turns", len(s.active), s.urgent)
		}
	})
}

func checkLane(t *rapid.T, lane *Lane, turns []*Turn) {
	urgent := slices.ContainsFunc(turns, func(turn *Turn) bool { return turn.Priority == P0 })
	var waiting [3]int
	var running, yielding, interruptible int
	for _, turn := range turns {
		mayYield := turn.Priority == P2 && turn.Repeatable
		switch {
		case turn.lane != lane:
			continue
		case !granted(turn):
			waiting[turn.Priority]++
			continue
		case waiting[turn.Priority] > 0:
			t.Fatal("a turn passed an earlier one of its priority")
		case turn.Context.Err() != nil && !mayYield:
			t.Fatalf("%+v was interrupted", turn.Work)
		case turn.Priority == P0:
			continue
		case turn.Context.Err() != nil:
			yielding++
		case mayYield:
			interruptible++
		}
		running++
	}
	switch {
	case waiting[P0] > 0:
		t.Fatal("a P0 waits")
	case running > lane.Slots:
		t.Fatalf("%d run in %d slots", running, lane.Slots)
	case running < lane.Slots && (waiting[P1] > 0 || (waiting[P2] > 0 && !urgent)):
		t.Fatal("a slot is idle while work waits")
	case interruptible > 0 && (urgent || waiting[P1] > yielding):
		t.Fatal("a P2 did not give way")
	}
}
