//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/rig"
	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
)

func invite(t *testing.T, hub *rig.Hub, room, address string) string {
	return must(operator.Invite.Send(t.Context(), hub.Data, admin.Invitation{Room: room, Addresses: []string{address}, TTL: time.Hour})).Text
}

// populate adds simulated terminals, in a process of their own, until the hub has size of them.
func (b *bench) populate(t *testing.T, hub *rig.Hub, present, size int, of kind) {
	var tickets strings.Builder
	for i := present; i < size; i++ {
		fmt.Fprintln(&tickets, invite(t, hub, fmt.Sprint("room", i), hub.Tunnel))
	}
	cmd := rig.Command(t, nil, b.self, "-role", "terminals", string(of))
	cmd.Stdin = strings.NewReader(tickets.String())
	spawn(t, cmd)
	awaitGreeted(t, hub, size)
}

func awaitGreeted(t *testing.T, hub *rig.Hub, size int) {
	for began := time.Now(); ; time.Sleep(250 * time.Millisecond) {
		greeted := 0
		for _, status := range must(operator.Terminals.Send(t.Context(), hub.Data, operator.None{})) {
			if status.Online && status.Version != "" {
				greeted++
			}
		}
		if greeted == size {
			return
		}
		if time.Since(began) > 2*time.Minute {
			t.Fatalf("only %d of %d terminals are online", greeted, size)
		}
	}
}

// fleet compares a growing hub with one that has a single terminal.
func (b *bench) fleet(t *testing.T) {
	lone, hub := rig.StartHub(t), rig.StartHub(t)
	empty, present := hub.Usage().MiB, 0
	b.populate(t, lone, 0, 1, plain)
	one := hubTarget(lone, "room0").await(t)
	budgets := map[int]float64{500: 100, 5000: 60} // KiB each
	for _, size := range []int{500, 5000} {
		b.populate(t, hub, present, size, plain)
		present = size
		many, name := hubTarget(hub, "room0").await(t), fmt.Sprintf("%d terminals: ", size)
		var ratios series
		var resident float64
		for range rounds {
			ratios = append(ratios, many.latencies(t, 300*time.Millisecond).median()/one.latencies(t, 300*time.Millisecond).median())
			resident = max(resident, hub.Usage().MiB)
		}
		b.atMost(name+"hub resident, each", series{(resident - empty) * 1024 / float64(size)}, budgets[size], " KiB")
		b.atMost(name+"median call ÷ with one", ratios, 1.25, "×")
		listed := func(c *client) float64 { return float64(len(must(c.ask("tools/list", "{}")))) }
		b.atMost(name+"size of `tools/list` ÷ with one", series{listed(many) / listed(one)}, 1, "×")
		hub.Stop()
		began := time.Now()
		hub.Start()
		awaitGreeted(t, hub, size)
		b.atMost(name+"all back after a restart", series{time.Since(began).Seconds()}, 30, " s")
	}
}
