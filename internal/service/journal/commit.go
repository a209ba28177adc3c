package journal

import (
	"database/sql"
	"slices"
	"sync"

	"comstar/internal/platform/database"
	"comstar/internal/platform/wakeup"
)

// companions is how many other changes a commit takes while there is a [Rush], so that a flood of those starves nothing.
const companions = 4

type change struct {
	apply  func(*sql.Tx) error
	urgent bool
	done   chan struct{}
	err    error
}

// A Rush is an urgent operation on its way to the disk. Until it is saved or ended, no commit starts. So its
// reads and its write together wait only for the commit that is under way, which is cut short.
type Rush struct {
	journal *Journal
	arrive  func() // lets commits start
	leave   func() // lets them be of any size
}

// Rush begins one. Its holder may read, but must not wait for any write until Save or End.
func (j *Journal) Rush() *Rush {
	j.rushes.Add(1)
	j.arriving.RLock()
	return &Rush{journal: j, arrive: sync.OnceFunc(j.arriving.RUnlock), leave: sync.OnceFunc(func() { j.rushes.Add(-1) })}
}

// Save is [Journal.Save], ahead of all that waits. It ends the rush.
func (r *Rush) Save(op Operation, keys ...string) error {
	defer r.End()
	j := r.journal
	mine := j.enqueue(func(tx *sql.Tx) error { return j.save(tx, op, keys) }, true)
	r.arrive()
	return j.await(mine)
}

// End may be called again, and on nil.
func (r *Rush) End() {
	if r != nil {
		r.arrive()
		r.leave()
	}
}

// write commits a change together with others that arrived during the last commit, so that they share one sync.
func (j *Journal) write(apply func(*sql.Tx) error) error { return j.await(j.enqueue(apply, false)) }

func (j *Journal) enqueue(apply func(*sql.Tx) error, urgent bool) *change {
	c := &change{apply: apply, urgent: urgent, done: make(chan struct{})}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waiting = append(j.waiting, c)
	return c
}

// await makes commits itself whenever nobody else does.
func (j *Journal) await(mine *change) error {
	for !wakeup.Closed(mine.done) {
		select {
		case <-mine.done:
		case j.committing <- struct{}{}:
			j.commitWaiting()
		}
	}
	return mine.err
}

// commitWaiting gives up the token in committing. If it fails, all that waited fails.
func (j *Journal) commitWaiting() {
	defer func() { <-j.committing }()
	batch := j.takeWaiting()
	if len(batch) == 0 {
		return
	}
	taken, err := j.commit(batch)
	if err != nil {
		taken = len(batch)
		j.checkpoint() // a log that cannot grow can still be used again from its start
	}
	j.recovered = j.recovered || err == nil

	j.mu.Lock()
	defer j.mu.Unlock()
	j.problem = err
	j.waiting = slices.Concat(batch[taken:], j.waiting)
	for _, c := range batch[:taken] {
		c.err = err
		close(c.done)
	}
}

// takeWaiting lets every rush arrive, and puts those first.
func (j *Journal) takeWaiting() []*change {
	j.arriving.Lock()
	defer j.arriving.Unlock()
	j.mu.Lock()
	defer j.mu.Unlock()
	var urgent, others []*change
	for _, c := range j.waiting {
		if c.urgent {
			urgent = append(urgent, c)
		} else {
			others = append(others, c)
		}
	}
	j.waiting = nil
	return append(urgent, others...)
}

// commit returns how much of the batch it took.
func (j *Journal) commit(batch []*change) (taken int, _ error) {
	err := database.Transact(j.db, func(tx *sql.Tx) error {
		if !j.recovered {
			if err := j.recover(tx); err != nil {
				return err
			}
		}
		others := 0
		for _, c := range batch {
			if !c.urgent {
				others++
			}
			if others > companions && j.rushes.Load() > 0 {
				break
			}
			if err := c.apply(tx); err != nil {
				return err
			}
			taken++
		}
		return nil
	})
	return taken, err
}

// checkpoint moves SQLite's write-ahead log into the file, if the disk allows.
func (j *Journal) checkpoint() { _, _ = j.db.Exec("PRAGMA wal_checkpoint(RESTART)") }
