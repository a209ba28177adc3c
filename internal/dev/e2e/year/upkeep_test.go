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
	for number := range *days + 1 {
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

// settle is someone having to touch it. Both feeders can be asked, so that is a miss.
func (h *house) settle(op journal.Operation) {
	h.miss(op.Started, "%s.%s %s still waits for a person at %s: %s", op.Service, op.Method, op.Arguments, stamp(now()), op.Cause)
	happened := h.hub.feeder.did(op.ID) || h.kitchen.feeder.did(op.ID)
	_, err := ask(h, operator.Resolve, admin.Resolution{ID: op.ID, Happened: happened})
	must(err)
}
