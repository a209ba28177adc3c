package fleet

import (
	"errors"
	"os"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/hub/hubdb"
	"comstar/tunnel"
)

func TestPairingWithdrawsTheRoomsOtherTickets(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		first, second, elsewhere := r.ticket("hall"), r.ticket("Hall"), r.ticket("attic")
		c := r.client()
		must.Get(c.Pair(t.Context(), second))
		for range 2 {
			if _, err := r.client().Pair(t.Context(), first); !errors.Is(err, tunnel.ErrTicketUnknown) {
				t.Errorf("the first ticket gave %v", err)
			}
			must.Get(r.connect(c))
			r.restart()
		}
		must.Get(r.client().Pair(t.Context(), elsewhere))
	})
}

// afterClockStep makes a ticket, and starts the hub again with its clock set back by step.
func afterClockStep(t *testing.T, step, ttl time.Duration, test func(*rig, tunnel.Ticket)) {
	var ticket tunnel.Ticket
	var store []byte
	simulate(t, func(_ *testing.T, r *rig) {
		time.Sleep(step)
		ticket = must.Get(tunnel.ParseTicket(must.Get(r.Invite(hubdb.FromHub, "hall", r.blank(), ttl))))
		r.restart()
		store = must.Get(os.ReadFile(r.path))
	})
	simulate(t, func(_ *testing.T, r *rig) { // each simulation starts at the same time
		r.stop()
		r.stop = func() {}
		must.Get(0, os.WriteFile(r.path, store, 0o600))
		r.restart()
		ticket.Hub = r.blank().Hub
		test(r, ticket)
	})
}

func TestATicketFromTheFutureNeverPairs(t *testing.T) {
	const year = 365 * 24 * time.Hour
	afterClockStep(t, year, time.Second, func(r *rig, ticket tunnel.Ticket) {
		start := time.Now()
		for _, at := range []time.Time{start, start.Add(year)} {
			time.Sleep(time.Until(at))
			r.restart()
			if _, err := r.client().Pair(r.t.Context(), ticket); !errors.Is(err, tunnel.ErrTicketUnknown) {
				r.t.Errorf("at %s it gave %v", at, err)
			}
		}
	})
}

func TestASmallClockStepNeitherEndsNorProlongsATicket(t *testing.T) {
	for wait, want := range map[time.Duration]error{59 * time.Minute: nil, 61 * time.Minute: tunnel.ErrTicketExpired} {
		afterClockStep(t, 10*time.Minute, time.Hour, func(r *rig, ticket tunnel.Ticket) {
			time.Sleep(wait)
			if _, err := r.client().Pair(r.t.Context(), ticket); !errors.Is(err, want) {
				r.t.Errorf("after %s it gave %v, want %v", wait, err, want)
			}
		})
	}
}
