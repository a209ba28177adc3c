package fleet

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/hub/hubdb"
	"comstar/tunnel"
)

func TestBadTicketsGainNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		used, expired := r.ticket("Hall"), r.ticket("Attic")
		must.Get(r.client().Pair(t.Context(), used))
		time.Sleep(2 * time.Hour)
		for range 2 {
			for want, ticket := range map[error]tunnel.Ticket{tunnel.ErrTicketUnknown: r.blank(), tunnel.ErrTicketUsed: used, tunnel.ErrTicketExpired: expired} {
				c := r.client()
				if _, err := c.Pair(t.Context(), ticket); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
				if _, err := r.connect(c); !errors.Is(err, tunnel.ErrUnpaired) {
					t.Errorf("then connecting gave %v", err)
				}
			}
			r.restart()
		}
		if list := r.List(); len(list) != 1 || list[0].Room != "Hall" {
			t.Errorf("terminals: %v", list)
		}
		if stored := must.Get(os.ReadFile(r.path)); !bytes.Contains(stored, []byte("Attic")) || bytes.Contains(stored, expired.Secret[:]) {
			t.Error("the store must hold the invitation, and not its secret")
		}
	})
}

func TestOldTicketsAreForgottenAndTheirTerminalsKept(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, old := r.client(), r.ticket("hall")
		must.Get(c.Pair(t.Context(), old))
		time.Sleep(time.Hour + inviteMemory - 2*time.Minute)
		for _, want := range []error{tunnel.ErrTicketUsed, tunnel.ErrTicketUnknown} {
			time.Sleep(90 * time.Second)
			r.ticket("attic")
			for range 2 {
				if _, err := r.client().Pair(t.Context(), old); !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
				r.restart()
			}
		}
		must.Get(r.connect(c))
	})
}

func TestALostAnswerIsMendedWithTheSameTicket(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, ticket := r.client(), r.ticket("Living Room")
		r.network.Shape(0, 100*time.Millisecond)
		time.AfterFunc(350*time.Millisecond, r.network.Cut) // the request arrives at 300 ms
		if _, err := c.Pair(t.Context(), ticket); err == nil || !strings.Contains(err.Error(), "same ticket") || !r.Has("living_room") {
			t.Fatalf("paired is %v: %v", r.Has("living_room"), err)
		}
		r.restart()
		time.Sleep(2 * time.Hour)
		if _, err := r.client().Pair(t.Context(), ticket); !errors.Is(err, tunnel.ErrTicketUsed) {
			t.Errorf("another terminal got %v", err)
		}
		if pairing, err := c.Pair(t.Context(), ticket); err != nil || pairing.Room != "Living Room" {
			t.Errorf("the same terminal got %v, %v", pairing, err)
		}
	})
}

func TestOneOfManyWinsATicket(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		ticket, results, winners := r.ticket("hall"), make(chan error), 0
		for range 8 {
			go func() {
				_, err := r.Redeem(ticket.Secret[:], r.client().Key.Public().(ed25519.PublicKey))
				results <- err
			}()
		}
		for range 8 {
			if <-results == nil {
				winners++
			}
		}
		if winners != 1 {
			t.Errorf("%d winners", winners)
		}
	})
}

func TestUsingATicketReplacesTheRoomsTerminal(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		old, oldTicket := r.client(), r.ticket("living-room")
		must.Get(old.Pair(t.Context(), oldTicket))
		oldLink, fresh, ticket := must.Get(r.connect(old)), r.client(), r.ticket("Living Room")
		if err := r.call("living_room", 1); err != nil {
			t.Fatalf("an unused ticket changed something: %v", err)
		}
		must.Get(fresh.Pair(t.Context(), ticket))
		synctest.Wait()
		if oldLink.Context().Err() == nil {
			t.Error("the old terminal is still connected")
		}
		for range 2 {
			_, pairErr := old.Pair(t.Context(), oldTicket)
			if _, err := r.connect(old); !errors.Is(err, tunnel.ErrUnpaired) || !errors.Is(pairErr, tunnel.ErrTicketUsed) {
				t.Errorf("the old terminal got %v and %v", err, pairErr)
			}
			must.Get(r.connect(fresh))
			if err := r.call("living_room", 1); err != nil || len(r.List()) != 1 {
				t.Errorf("%v: %v", r.List(), err)
			}
			r.restart()
		}
	})
}

func TestATerminalMovesRoom(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, _ := r.online("hall")
		must.Get(c.Pair(t.Context(), r.ticket("attic")))
		for range 2 {
			if keys := r.Keys(); len(keys) != 1 || keys[0] != "attic" {
				t.Errorf("rooms: %v", keys)
			}
			r.restart()
		}
	})
}

func TestUnpairIsAtOnceAndForGood(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, link := r.online("hall")
		spare := r.ticket("hall")
		if err := r.Unpair("HALL", hubdb.FromSocket); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		if link.Context().Err() == nil {
			t.Error("it is still connected")
		}
		for range 2 {
			_, pairErr := c.Pair(t.Context(), spare)
			if _, err := r.connect(c); !errors.Is(err, tunnel.ErrUnpaired) || !errors.Is(pairErr, tunnel.ErrTicketUnknown) {
				t.Errorf("got %v and %v", err, pairErr)
			}
			r.restart()
		}
		if r.Unpair("hall", hubdb.FromSocket) == nil {
			t.Error("unpaired an empty room")
		}
	})
}

func TestAPairingThatIsNotStoredIsRefused(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		c, ticket := r.client(), r.ticket("hall")
		must.Get(r.store.Exec("PRAGMA query_only=1"))
		if _, err := c.Pair(t.Context(), ticket); err == nil || !strings.Contains(err.Error(), "could not store") || r.Has("hall") {
			t.Errorf("paired is %v: %v", r.Has("hall"), err)
		}
		must.Get(r.store.Exec("PRAGMA query_only=0"))
		must.Get(c.Pair(t.Context(), ticket))
	})
}

func TestBadInvitationsAreRefused(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for room, ttl := range map[string]time.Duration{"": time.Hour, "All": time.Hour, "a/b": time.Hour, "hall": 0} {
			if _, err := r.Invite(hubdb.FromHub, room, r.blank(), ttl); err == nil {
				t.Errorf("invited %q for %s", room, ttl)
			}
		}
	})
}
