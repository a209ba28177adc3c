//go:build year

package year

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"comstar/internal/protocol/tool"
)

// calls is the model of the side effects that people ask for. Each has a number, which its feeder reports.
type calls struct {
	mu  sync.Mutex
	all []wish
}

// A wish is small, since the model shares the heap that is measured.
type wish struct {
	began            uint32 // Unix time
	acts             uint8
	answered, doubts bool // a success, and any answer that left a doubt
}

func (c *calls) add() (number int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.all == nil {
		c.all = make([]wish, 0, 50**days)
	}
	c.all = append(c.all, wish{began: uint32(now().Unix())})
	return len(c.all) - 1
}

func (c *calls) edit(number int, change func(*wish)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.all[number])
}

func (c *calls) acted(name string) {
	number, err := strconv.Atoi(name)
	must(err)
	c.edit(number, func(w *wish) { w.acts++ })
}

func (h *house) feedOften(c *computer) {
	d := diceFor("feed at the " + c.name)
	for now().Before(h.end) {
		h.feedOnce(c, d)
		time.Sleep(d.between(0, 4*time.Hour))
	}
}

// feedOnce starts a caller who sends the same call until it succeeds. With a key that may take five days.
// Without one it must end within the retry window, which a hub that restarts can measure only by its clock.
func (h *house) feedOnce(c *computer, d dice) {
	number, began := h.calls.add(), now()
	name, arguments := "feeder_feed", args{"what": fmt.Sprint("call ", number)}
	if c != h.hub {
		name = c.name + "_" + name
	}
	until := began.Add(9 * time.Minute)
	if d.oneIn(2) || h.plan.has(h.hub, began, until, wrongClock) && !h.plan.calm(began, until, h.hub, c) {
		arguments["idempotency_key"], until = fmt.Sprint("key-", number), began.Add(5*day)
	}
	hangsUp, hangUpAfter, pause := d.oneIn(5), d.between(0, feedTime), d.between(0, 10*time.Second)
	h.people.Go(func() {
		if hangsUp {
			h.count("hang-ups")
			h.noteAnswer(number, h.callAs(h.token, hangUpAfter, name, arguments, nil))
			time.Sleep(pause)
		}
		for ; now().Before(until); pause = min(2*pause+time.Second, time.Hour) {
			if h.noteAnswer(number, h.attempt(began, c, name, arguments, nil)) {
				return
			}
			time.Sleep(pause)
		}
		if arguments["idempotency_key"] != nil {
			h.miss(began, "%s %v has failed for five days", name, arguments)
		}
	})
}

func (h *house) noteAnswer(number int, err error) (success bool) {
	h.calls.edit(number, func(w *wish) { w.answered, w.doubts = w.answered || err == nil, w.doubts || leavesDoubt(err) })
	return err == nil
}

// leavesDoubt is false for a success, and for an answer that promises that nothing was done.
func leavesDoubt(err error) bool {
	fault, answered := errors.AsType[*tool.Fault](err)
	return err != nil && (!answered || fault.Code != tool.Unavailable)
}

func (h *house) judgeCalls() {
	for number, w := range h.calls.all {
		began := time.Unix(int64(w.began), 0)
		switch {
		case w.acts > 1:
			h.miss(began, "call %d was done %d times", number, w.acts)
		case w.answered && w.acts == 0:
			h.miss(began, "call %d was answered with success, and never done", number)
		case w.answered:
			h.count("side effects done once, and answered")
		case !w.doubts && w.acts > 0:
			h.miss(began, "call %d was done, though every answer said that it was not", number)
		default:
			h.count("side effects whose keyless caller gave up amid a trouble")
		}
	}
}

// askTheHall reads from the idle terminal every hour.
func (h *house) askTheHall() {
	for ; now().Before(h.end); time.Sleep(time.Hour + time.Second) {
		_ = h.call(h.hall, "volume_get", args{"room": "hall"}, nil)
	}
}
