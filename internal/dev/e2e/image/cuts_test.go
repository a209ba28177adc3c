//go:build image

package image

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/service/journal"
)

// cutWhileStarting boots, and cuts the power once a unit has made a seeded number of writes, or has made all of them.
func (l *life) cutWhileStarting(unit string, mostWrites int) {
	l.powerOn()
	l.awaitConsole("Starting " + unit)
	before, want := l.writes(), 1+l.random.IntN(mostWrites)
	made := 0
	l.await(unit+" to write", 2*time.Millisecond, func() bool {
		made = l.writes() - before
		return made >= want || l.said("Finished "+unit) || l.said("Started "+unit)
	})
	l.powerCut(fmt.Sprintf("%d writes into %s", made, unit))
}

func (l *life) cutWhilePairing() {
	l.hub.Start()
	l.await("the hub to take the ticket", 2*time.Millisecond, func() bool { return strings.Contains(l.hub.Log(), "paired a terminal") })
	l.powerCut("as the hub took the ticket")
}

const setState = "kitchen_home_lights_set_state"

// A setting is one journalled call, which its arguments tell from all others.
type setting struct {
	Room       string
	Brightness int
}

// cutAmidCalls cuts the power under four busy callers. What was acknowledged must be on the card.
func (l *life) cutAmidCalls() {
	const callers = 4
	l.await("the terminal's service", 200*time.Millisecond, func() bool { return slices.Contains(l.client.Names(), setState) })
	volume := 10 + l.cuts
	var (
		mu      sync.Mutex // guards l.acknowledged
		stop    atomic.Bool
		calling sync.WaitGroup
	)
	defer calling.Wait()
	defer stop.Store(true)
	enough := len(l.acknowledged) + 10 + l.random.IntN(40)
	for caller := range callers {
		prefix := fmt.Sprintf("cut%d-%d-", l.cuts, caller)
		calling.Go(func() {
			for n := 0; !stop.Load(); n++ {
				s := setting{fmt.Sprint(prefix, n/100), n % 100}
				if l.client.Call(setState, rig.Args{"room": s.Room, "state": "on", "brightness": s.Brightness}).Succeeded() {
					mu.Lock()
					l.acknowledged = append(l.acknowledged, s)
					mu.Unlock()
				}
			}
		})
	}
	l.await("calls to be acknowledged", time.Millisecond, func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(l.acknowledged) >= enough
	})
	l.client.Call("volume_set", rig.Args{"percent": volume}).OK()
	stop.Store(true)
	l.powerCut("amid calls")
	calling.Wait()

	l.expectJournalled()
	l.powerOn()
	l.awaitOnline()
	l.client.Call("volume_get", nil).OK().Is(fmt.Sprintf(`{"percent":%d,"muted":false}`, volume))
}

// expectJournalled reads the terminal's journal from a copy of the card. Asking again would show only the hub's.
func (l *life) expectJournalled() {
	data := l.card.copyPartition(dataPart)
	run(l.t, "e2fsck", "-y", "-E", "journal_only", data)
	j, err := journal.Open(filepath.Join(extract(l.t, data, "/bridge"), "journal.db"))
	must.Succeed(l.t, err)
	defer j.Close()
	operations, err := j.Recent(1 << 20)
	must.Succeed(l.t, err)
	committed := map[setting]int{}
	for _, op := range operations {
		var s setting
		must.Succeed(l.t, json.Unmarshal(op.Arguments, &s))
		if op.State == journal.Committed {
			committed[s]++
		}
	}
	for _, s := range l.acknowledged {
		if committed[s] != 1 {
			l.t.Errorf("%+v was acknowledged, and the card has it committed %d times", s, committed[s])
		}
	}
	l.t.Logf("the card's journal has %d operations for %d acknowledged", len(operations), len(l.acknowledged))
}
