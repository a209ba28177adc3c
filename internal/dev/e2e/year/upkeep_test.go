//go:build year

package year

import (
	"fmt"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/operator"
	"comstar/internal/protocol/health"
	"comstar/internal/service/journal"
)

// lookAfter checks each evening, if all has been well for an hour, that nothing waits for a person.
func (h *house) lookAfter() {
	for number := range *days + 2 {
		sleepUntil(clocksReach(midnight(number), "21:45"))
		from, to := now().Add(-time.Hour), now().Add(time.Minute)
		if !h.plan.calm(from, to, h.computers()...) || h.plan.has(h.hub, from, to, wrongClock) {
			continue
		}
		if err := h.exchange("https://"+mcpAddress+"/healthz?all", "", patience, nil, nil); err != nil {
			h.miss(now(), "with nothing wrong, /healthz?all answers %v; the doctor finds %s", err, h.failures())
		}
		unknown, err := ask(h, operator.UnknownOperations, operator.None{})
		must(err)
		for _, op := range unknown {
			h.settle(op)
		}
	}
}

func (h *house) failures() (failed []string) {
	findings, err := ask(h, operator.Doctor, operator.None{})
	must(err)
	for _, f := range findings {
		if f.State == health.Failed {
			failed = append(failed, fmt.Sprint(f.Room, " ", f.Part, ": ", f.Detail))
		}
	}
	return failed
}

// settle is someone having to touch it. Both feeders can be asked, so that is a miss, but for one case:
// a terminal that never began a call, and has restarted before it was asked, cannot swear that its journal is whole.
func (h *house) settle(op journal.Operation) {
	if op.Room != "" && !h.kitchen.feeder.did(op.ID) && h.lostToARestart(op) {
		h.count("calls that a person had to settle, lost on the way to a terminal that then restarted")
	} else {
		h.miss(now(), "%s %s of %s still waits for a person: %s", op.Method, op.Arguments, stamp(op.Started), op.Cause)
	}
	happened := h.hub.feeder.did(op.ID) || h.kitchen.feeder.did(op.ID)
	_, err := ask(h, operator.Resolve, admin.Resolution{ID: op.ID, Happened: happened})
	must(err)
}

// lostToARestart reports whether the kitchen stopped between a call and the next time that all was well.
func (h *house) lostToARestart(op journal.Operation) bool {
	sent := op.Started
	for _, t := range h.plan {
		truly := op.Started.Add(-t.wrongBy) // the hub's clock dates it
		if t.kind == wrongClock && t.overlaps(truly, truly) && truly.Before(now()) && !h.plan.calm(t.from, t.to, h.kitchen) {
			sent = truly
		}
	}
	well := sent.Add(patience) // it may have waited in the terminal's queue
	for !h.plan.calm(well, well, h.hub, h.kitchen) {
		well = well.Add(10 * time.Second)
	}
	return h.plan.has(h.kitchen, sent.Add(-recovery()), well, stops...)
}
