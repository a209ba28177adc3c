// Package status holds the hub's one account of what works. The doctor, the console, /healthz, the metrics
// and Home Assistant all read a [Board], and reading it asks nothing of any device.
//
// The hub and each room have a sheet, which joins what the place knows of itself with what checks have found.
// A check runs when the doctor asks, when a call's outcome contradicts it, and again for as long as it fails.
// All but those that start a program or take a picture also run by the clock.
package status

import (
	"context"
	"slices"
	"sync"
	"time"

	"comstar/internal/hub/fleet"
	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// CheckLimit is how long the hub gives a check. It is longer than a terminal's, so that a terminal can name a part that hangs.
const CheckLimit = terminal.CheckLimit + 5*time.Second

const (
	// checkEvery paces the routine checks, and readEvery the question to a terminal that has told of no change.
	checkEvery = 2 * time.Minute
	readEvery  = time.Minute
	// upkeepEvery paces the checks of a terminal's upkeepParts, one of which writes to its card.
	upkeepEvery = time.Hour
	// The wait before a problem is checked again doubles from the first to the last.
	firstRetry       = 5 * time.Second
	lastRetry        = 5 * time.Minute
	lastWarningRetry = time.Hour
	// However often they are asked for, checks and readings keep these gaps.
	checkGap = 2 * time.Second
	readGap  = 100 * time.Millisecond
	// freshFor is how long a routine check is good enough for [Board.Freshen].
	freshFor = 30 * time.Second
)

// Sources are asked at each use, since a reload changes their answers.
type Sources struct {
	// Known is what the hub can say of itself at once, with no write and no network.
	Known func() []health.Finding
	// Checks are all of the hub's own.
	Checks func() []health.Check
	Rooms  Rooms
}

// Rooms is what a Board needs of the fleet.
type Rooms interface {
	List() []fleet.Status
	Status(room string) (fleet.Status, bool)
}

// A Board is safe for concurrent use.
type Board struct {
	sources Sources
	began   time.Time
	crew    crew
	changed wakeup.Signal
	failing sync.Map // of subjects, so that a call that succeeds takes no lock

	sweep     chore
	review    chore
	reviewing sync.Mutex // keeps an older answer of Known from replacing a newer

	mu     sync.Mutex
	hub    sheet
	checks map[string]*hubCheck
	rooms  map[hubdb.ID]*room // by pairing, which outlasts a link and a name
}

// New uses no source until it is told or asked something.
func New(sources Sources) *Board {
	b := &Board{sources: sources, began: time.Now(), checks: map[string]*hubCheck{}, rooms: map[hubdb.ID]*room{}}
	b.crew.ctx, b.crew.stop = context.WithCancel(context.Background())
	b.review = chore{crew: &b.crew, gap: readGap, work: func(context.Context) {
		b.Review()
		b.review.within(machine.Idle(readEvery))
	}}
	b.sweep = chore{crew: &b.crew, work: func(context.Context) {
		b.Sweep()
		b.sweep.within(machine.Idle(readEvery))
	}}
	return b
}

// Close ends the checks that are under way, and starts no more.
func (b *Board) Close() { b.crew.close() }

// Changed returns a channel that closes at the next change. Take it before reading.
func (b *Board) Changed() <-chan struct{} { return b.changed.Next() }

// Hub is the findings that belong to no room.
func (b *Board) Hub() Report {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.hub.parts
}

// Problems are the hub's, and then each room's.
func (b *Board) Problems() Report {
	problems := b.Hub().Problems()
	for _, t := range b.sources.Rooms.List() {
		problems = append(problems, inRoom(t.Room, b.roomOf(t).Parts.Problems())...)
	}
	return problems
}

// inRoom names the room in findings that nothing else holds.
func inRoom(name string, found Report) Report {
	for i := range found {
		found[i].Room = name
	}
	return found
}

// mergeLocked follows any change to the sheet of the room with this key, or with "", of the hub.
func (b *Board) mergeLocked(s *sheet, room string) {
	if s.merge(time.Now()) {
		b.changed.Raise()
	}
	b.markFailing(s, subjectsOf(room, s.parts))
}

func healthy(f health.Finding) bool { return !f.State.Bad() }

func named(parts ...string) func(health.Finding) bool {
	return func(f health.Finding) bool { return slices.Contains(parts, f.Part) }
}
