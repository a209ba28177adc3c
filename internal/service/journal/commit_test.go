package journal

import (
	"database/sql"
	"fmt"
	"sync"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/wait"
)

// crowd queues changes that nobody commits yet. It returns them, and how many each transaction has taken.
func crowd(j *Journal, size int, during func()) (changes []*change, taken map[*sql.Tx]int) {
	taken = map[*sql.Tx]int{}
	for range size {
		changes = append(changes, j.enqueue(func(tx *sql.Tx) error {
			taken[tx]++
			during()
			return nil
		}, false))
	}
	return changes, taken
}

func TestChangesThatWaitTogetherShareOneCommit(t *testing.T) {
	j := must.Get(Open(filled(t)))
	defer j.Close()
	changes, taken := crowd(j, 100, func() {})
	for _, c := range changes {
		check(j.await(c))
	}
	if len(taken) != 1 {
		t.Errorf("they took %d commits", len(taken))
	}
}

func TestARushPassesWhatWaitsAndLosesNoneOfIt(t *testing.T) {
	j := must.Get(Open(filled(t)))
	defer j.Close()
	applied := 0
	changes, _ := crowd(j, 100, func() { applied++ })
	check(j.Rush().Save(Operation{ID: "alarm", State: Pending}, "alarm"))
	wantStates(t, j, map[string]State{"alarm": Pending})
	if applied != companions {
		t.Errorf("it waited for %d other changes, want %d", applied, companions)
	}
	for _, c := range changes {
		check(j.await(c))
	}
	if applied != len(changes) {
		t.Errorf("%d changes were applied %d times", len(changes), applied)
	}
}

func TestARushCutsACommitShortAndHoldsBackTheNext(t *testing.T) {
	j := must.Get(Open(filled(t)))
	defer j.Close()
	var rush *Rush
	begun := make(chan struct{})
	changes, taken := crowd(j, 100, sync.OnceFunc(func() {
		rush = j.Rush()
		close(begun)
	}))
	var writing sync.WaitGroup
	writing.Go(func() { check(j.await(changes[len(changes)-1])) })
	<-begun
	wait.For(t, "the next commit to wait for the rush", func() bool {
		free := j.arriving.TryRLock()
		if free {
			j.arriving.RUnlock()
		}
		return !free
	})
	wantStates(t, j, map[string]State{"alarm": ""}) // it can read meanwhile
	for _, count := range taken {
		if len(taken) != 1 || count != companions {
			t.Errorf("%d commits ran, one of them with %d changes", len(taken), count)
		}
	}
	rush.End()
	writing.Wait()
}

func TestTrimKeepsTheNewestAcrossItsScans(t *testing.T) {
	j := must.Get(Open(filled(t)))
	defer j.Close()
	const extra = 2*scanRows + 1
	check(j.write(func(tx *sql.Tx) error {
		for i := range MaxFailed + extra {
			check(j.save(tx, Operation{ID: fmt.Sprint("failed", i), State: Failed}, nil))
			check(j.save(tx, Operation{ID: fmt.Sprint("done", i), State: Committed}, nil))
		}
		return nil
	}))
	check(j.Trim())
	left := must.Get(j.Recent(10 * MaxFailed))
	if len(left) != 2*MaxFailed+extra || must.Get(j.ByID(fmt.Sprint("failed", extra))) == nil || must.Get(j.ByID(fmt.Sprint("failed", extra-1))) != nil {
		t.Errorf("%d records are left, and they should be all but the oldest %d failures", len(left), extra)
	}
}
