//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"testing"
	"time"

	"comstar/internal/dev/rig"
)

// A building is a hub whose rooms each host a server of their own, so that the list of tools grows with them.
type building struct {
	hub             *rig.Hub
	rooms           int
	everyone, local *client // local's token is for one room
	browser         *http.Client
	idle            float64 // the share of a core that the hub spends on its links
}

func (b *bench) newBuilding(t *testing.T, rooms int) *building {
	hub := rig.StartHub(t)
	b.populate(t, hub, 0, rooms, hosting)
	local := target{url: hub.URL + "/mcp", token: hub.Token("local", "--rooms", "room0")}
	h := &building{
		hub: hub, rooms: rooms, everyone: hubTarget(hub, "room0").await(t), local: local.await(t),
		browser: &http.Client{Jar: must(cookiejar.New(nil))},
	}
	must(h.get(hub.Run("console").OK()))
	return h
}

func (h *building) get(url string) ([]byte, error) {
	response, err := h.browser.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", response.Request.URL.Path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// A question is asked of buildings of each size. Its answer must hold the mark.
type question struct {
	name, mark string
	ask        func(*building) ([]byte, error)
}

func page(path string) func(*building) ([]byte, error) {
	return func(h *building) ([]byte, error) { return h.get(h.hub.URL + "/console/" + path) }
}

var questions = []question{
	{"`tools/list`", "room9_lamp", func(h *building) ([]byte, error) { return h.everyone.ask("tools/list", "{}") }},
	{"`tools/list` for one room's token", "room0_lamp", func(h *building) ([]byte, error) { return h.local.ask("tools/list", "{}") }},
	{"Console, Rooms", "room9", page("")},
	{"Console, one room", "room0", page("rooms/room0")},
	{"Console, Providers", "lamp/room9", page("providers")},
	{"Console, one provider", "lamp/room0", page("provider?id=client.lamp/room0")},
}

// cost is the hub's processor time for one answer, in milliseconds.
func (h *building) cost(t *testing.T, q question) (milliseconds, size float64) {
	const enough = 200 * time.Millisecond // the kernel counts in steps of 10 ms
	before, began, count := h.hub.Usage().CPU, time.Now(), 0.0
	for h.hub.Usage().CPU-before < enough {
		for range 4 {
			answer, err := q.ask(h)
			if err != nil || !bytes.Contains(answer, []byte(q.mark)) {
				t.Fatalf("%s with %d rooms has no %q: %v\n%.2000s", q.name, h.rooms, q.mark, err, answer)
			}
			count, size = count+1, float64(len(answer))
		}
	}
	spent := (h.hub.Usage().CPU - before).Seconds() - h.idle*time.Since(began).Seconds()
	return 1000 * spent / count, size
}

func measureIdle(buildings []*building) {
	const settle, span = 2 * time.Second, 6 * time.Second
	time.Sleep(settle)
	var before []time.Duration
	for _, h := range buildings {
		before = append(before, h.hub.Usage().CPU)
	}
	time.Sleep(span)
	for i, h := range buildings {
		h.idle = (h.hub.Usage().CPU - before[i]).Seconds() / span.Seconds()
	}
}

// scale requires that a byte of an answer costs no more with many rooms than with few. A quarter is allowed for noise.
func (b *bench) scale(t *testing.T) {
	buildings := []*building{b.newBuilding(t, 10), b.newBuilding(t, 100), b.newBuilding(t, 1000)}
	measureIdle(buildings)
	for _, h := range buildings {
		b.note(fmt.Sprintf("The hub with %d idle rooms, which the next rows leave out", h.rooms), series{100 * h.idle}, "% of a core")
	}
	for _, q := range questions {
		costs, perByte, sizes := make([]series, len(buildings)), make([]series, len(buildings)), make([]float64, len(buildings))
		for range rounds {
			for i, h := range buildings {
				cost, size := h.cost(t, q)
				costs[i], perByte[i], sizes[i] = append(costs[i], cost), append(perByte[i], cost/size), size
			}
		}
		for i, h := range buildings {
			b.note(fmt.Sprintf("%s, %d rooms, %s kB: the hub's processor time", q.name, h.rooms, number(sizes[i]/1000)), costs[i], " ms")
			if i > 0 {
				b.atMost("The same for each byte ÷ with 10 rooms", perByte[i].over(perByte[0]), 1.25, "×")
			}
		}
	}
}
