package status

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"comstar/internal/build"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
)

// The parts of a room that the hub judges itself.
const (
	linkPart    = "link"
	twinPart    = "twin"
	versionPart = "version"
)

const (
	slowLink  = time.Second
	readLimit = 5 * time.Second
)

// upkeepParts are those of a terminal that it learns of only by a check, and whose checks disturb nobody.
var upkeepParts = []string{"config", "data folder", "disk", "clock", "update", "system"}

var errOffline = hint.New("its terminal is offline", "check its power and network; it reconnects by itself")

// A room is the board's record of one terminal.
type room struct {
	reread, recheck chore
	upkeep          chore
	reading         sync.Mutex // keeps an older reading from replacing a newer

	// Under the board's lock:
	sheet
	link  *fleet.Watched // nil while it is offline
	state *terminal.State
	read  time.Time
	trip  time.Duration
}

// Room is what is known of the room with this key. It is empty if no terminal is paired with it.
func (b *Board) Room(key string) Room {
	t, paired := b.sources.Rooms.Status(key)
	if !paired {
		return Room{}
	}
	return b.roomOf(t)
}

func (b *Board) roomOf(t fleet.Status) Room {
	if !t.Online {
		return Room{Parts: Report{b.offline(t)}}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.rooms[t.Pairing]
	if r == nil || r.link == nil || r.read.IsZero() {
		return Room{Parts: Report{health.Good(linkPart, "from %s", t.Address)}}
	}
	return Room{Parts: r.parts, Terminal: r.state, Read: r.read, Trip: r.trip}
}

func (b *Board) offline(t fleet.Status) health.Finding {
	found := health.Fail(linkPart, "offline",
		fmt.Sprintf("check its power and network, and read its screen; if it is gone for good, run `comstar unpair %q`", t.Room))
	found.Since = t.Since
	if t.Since.IsZero() {
		found.Detail, found.Since = "offline since the hub started", b.began.UTC().Truncate(time.Second)
	}
	if t.Paired.After(found.Since) {
		found.Detail, found.Since = "offline since it was paired", t.Paired
	}
	return found
}

// Linked is part of fleet.Watcher.
func (b *Board) Linked(link *fleet.Watched) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.rooms[link.Pairing]
	if r == nil {
		r = &room{}
		r.reread = chore{crew: &b.crew, gap: readGap, work: func(ctx context.Context) { b.read(ctx, r) }}
		r.recheck = chore{crew: &b.crew, gap: checkGap, work: func(ctx context.Context) {
			_ = b.recheck(ctx, r) // a link that fails is found by reading
		}}
		r.upkeep = chore{crew: &b.crew, work: func(ctx context.Context) {
			if b.linkOf(r) != nil {
				r.upkeep.within(upkeepEvery)
				_ = b.recheck(ctx, r, slices.Clone(upkeepParts)...)
			}
		}}
		b.rooms[link.Pairing] = r
	}
	r.link, r.state, r.read = link, nil, time.Time{}
	r.forget(healthy) // it may have restarted with other parts
	r.reread.within(0)
	if len(r.tried) > 0 {
		r.recheck.within(0)
	}
	r.recheck.within(machine.Idle(checkEvery))
	r.upkeep.within(checkEvery)
	b.changed.Raise()
}

// Unlinked is part of fleet.Watcher.
func (b *Board) Unlinked(link *fleet.Watched) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.rooms[link.Pairing]; r != nil && r.link == link {
		r.link, r.state = nil, nil
	}
	b.changed.Raise()
}

// Stirred is part of fleet.Watcher.
func (b *Board) Stirred(pairing hubdb.ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.rooms[pairing]; r != nil {
		r.reread.within(0)
	} else {
		b.Stir() // it is new, and may be the first
	}
	b.changed.Raise()
}

// Forgotten is part of fleet.Watcher.
func (b *Board) Forgotten(pairing hubdb.ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.rooms[pairing]; r != nil {
		r.link = nil
		b.markFailing(&r.sheet, nil)
		delete(b.rooms, pairing)
	}
	b.changed.Raise()
	b.Stir()
}

func (b *Board) find(key string) *room {
	t, _ := b.sources.Rooms.Status(key)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rooms[t.Pairing]
}

func (b *Board) linkOf(r *room) *fleet.Watched {
	b.mu.Lock()
	defer b.mu.Unlock()
	return r.link
}

// Reread asks a room's terminal now, for someone who cannot wait for its word of a change.
func (b *Board) Reread(ctx context.Context, key string) {
	if r := b.find(key); r != nil {
		b.read(ctx, r)
	}
}

// read asks a terminal what it knows of itself.
func (b *Board) read(ctx context.Context, r *room) {
	r.reading.Lock()
	defer r.reading.Unlock()
	link := b.linkOf(r)
	if link == nil {
		return
	}
	soon, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	began := time.Now()
	state, err := terminal.StateRoute.Ask(soon, link.Ask, terminal.None{})
	trip := time.Since(began)
	if err != nil && soon.Err() != nil {
		err = fmt.Errorf("no answer in %s", readLimit)
	}
	t := link.Status()

	b.mu.Lock()
	defer b.mu.Unlock()
	if r.link != link || ctx.Err() != nil {
		return
	}
	parts, answer := slices.DeleteFunc(terminal.BoundFindings(state.Parts), named(linkPart, twinPart, versionPart)), &state
	state.Parts = slices.Clone(parts)
	if err != nil { // what it said last still stands
		parts, answer = slices.DeleteFunc(slices.Clone(r.known), named(linkPart, twinPart, versionPart)), nil
	}
	changed := r.read.IsZero() || !reflect.DeepEqual(answer, r.state)
	// A running timer or track changes every answer, and says nothing of the parts.
	partsChanged := changed && (answer == nil || r.state == nil || !reflect.DeepEqual(answer.Parts, r.state.Parts))
	r.state, r.read, r.trip = answer, time.Now(), trip
	r.setKnown(append(judge(t, trip, err), parts...))
	b.mergeLocked(&r.sheet, caller.RoomKey(t.Room))
	if changed {
		b.changed.Raise()
	}
	if suspects := r.suspects(); partsChanged && suspects != nil {
		r.recheck.within(firstRetry)
	}
	r.reread.retry(r.known[0].State)
	r.reread.within(machine.Idle(readEvery))
}

// judge is the hub's own findings of a terminal that is online, the link's first.
func judge(t fleet.Status, trip time.Duration, err error) Report {
	found := Report{health.Good(linkPart, "from %s", t.Address)}
	if err != nil {
		found[0] = health.Blame(linkPart, err, "the terminal is connected but does not answer; check its network, or switch it off and on")
	} else if trip > slowLink {
		found[0] = health.Warn(linkPart, found[0].Detail+", slow", "move it nearer to the Wi-Fi access point, or use a cable")
	}
	if t.ClonedKey != "" {
		found = append(found, health.Fail(twinPart, "a terminal with the same key was turned away at "+t.ClonedKey,
			"that one's card is a copy; flash it afresh, and pair it with its own ticket from `comstar invite ROOM`"))
	}
	if t.Version != "" {
		found = append(found, judgeVersion(t.Version))
	}
	return found
}

func judgeVersion(version string) health.Finding {
	if version == build.Version {
		return health.Good(versionPart, "%s, like the hub", version)
	}
	return health.Warn(versionPart, version+", and the hub is "+build.Version, "send it the hub's version of the bridge with `comstar update`")
}

// suspects are the problems that only a check can clear. A camera is left out, since nobody has asked for a picture.
func (r *room) suspects() (found Report) {
	for _, f := range r.parts.Problems() {
		_, provides := providerOf(f.Part)
		if f.Part != terminal.CameraPart && (provides || r.tried[f.Part] != nil) {
			found = append(found, f)
		}
	}
	return found
}

// recheck has a terminal run its routine checks, those of its suspects, and those of these parts.
func (b *Board) recheck(ctx context.Context, r *room, parts ...string) error {
	b.mu.Lock()
	link := r.link
	for _, f := range r.suspects() {
		parts = append(parts, f.Part)
	}
	b.mu.Unlock()
	if link == nil {
		return errOffline
	}
	if hasProviders(link.Status()) {
		r.recheck.within(machine.Idle(checkEvery))
	} else if parts == nil {
		return nil
	}
	soon, cancel := context.WithTimeout(ctx, CheckLimit)
	defer cancel()
	exam, err := terminal.RecheckRoute.Ask(soon, link.Ask, terminal.Recheck{Parts: parts})
	if err == nil {
		b.record(ctx, r, link, exam.Parts, named(parts...))
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	r.recheck.retry(r.suspects().State())
	return err
}

// hasProviders reports whether a terminal runs more than client.terminal.
func hasProviders(t fleet.Status) bool { return len(t.Providers) > 1 }

// record puts what a terminal's checks found in the place of what they replace.
func (b *Board) record(ctx context.Context, r *room, link *fleet.Watched, found Report, replaced func(health.Finding) bool) {
	b.read(ctx, r) // first, so that what the checks themselves have set off does not outdate them
	key := caller.RoomKey(link.Status().Room)
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.link != link {
		return
	}
	r.forget(replaced)
	for part, findings := range byPart(slices.DeleteFunc(slices.Clone(found), named(linkPart, twinPart, versionPart))) {
		r.setTried(part, findings)
	}
	b.mergeLocked(&r.sheet, key)
	r.recheck.retry(r.suspects().State())
}
