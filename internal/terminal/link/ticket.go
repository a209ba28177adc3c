package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"comstar/internal/platform/machine"
	"comstar/internal/platform/yamlfile"
	"comstar/tunnel"
)

// TicketFile, in the data folder, holds a ticket that the bridge is to redeem by itself.
const TicketFile = "ticket"

// refusalShown is how long a refused ticket is on the screen of a terminal that works without it.
const refusalShown = 5 * time.Minute

// ticketState is why the pending ticket has not paired this terminal.
type ticketState struct {
	problem error
	advice  string
	refused time.Time // zero while it is still being tried
	stale   bool      // off the screen, though still in the status
}

// redeemTickets tries a pending ticket until the hub takes or refuses it. A refused
// one stays while the terminal is unpaired, so that the reason outlasts a restart.
func (l *Link) redeemTickets(ctx context.Context, dialer *dialer) {
	path := filepath.Join(l.Room.Data, TicketFile)
	var settled []byte
	var last ticketState
	for ctx.Err() == nil {
		if text, err := yamlfile.Read(path); err == nil && !bytes.Equal(text, settled) {
			state, final := l.tryTicket(ctx, dialer, string(text))
			if ctx.Err() != nil {
				return
			}
			if state.advice != last.advice && state.problem != nil {
				l.Log.Warn("the ticket has not paired this terminal", "why", state.problem)
			}
			last = state
			l.update(func() { l.ticket = state })
			if final {
				settled = text
				id, _ := loadIdentity(l.Room.Data)
				if now, _ := yamlfile.Read(path); id.Pairing != nil && bytes.Equal(now, text) {
					_ = os.Remove(path) // if it stays, the hub gives the same answer after a restart
				}
			}
		} else if err != nil && settled == nil && last.problem != nil { // withdrawn
			last = ticketState{}
			l.update(func() { l.ticket = last })
		}
		select {
		case <-time.After(machine.Idle(2 * pollEvery)):
			l.retireRefusal(time.Now())
		case <-ctx.Done():
		}
	}
}

func (l *Link) tryTicket(ctx context.Context, dialer *dialer, text string) (_ ticketState, final bool) {
	ticket, err := tunnel.ParseTicket(text)
	final = err != nil
	if !final {
		_, err = redeem(ctx, l.Room.Data, ticket, dialer)
		if err == nil {
			return ticketState{}, true
		}
		final = errors.Is(err, tunnel.ErrTicketExpired) || errors.Is(err, tunnel.ErrTicketUsed) || errors.Is(err, tunnel.ErrTicketUnknown)
	}
	state := ticketState{problem: err}
	state.advice = "The hub is unreachable at " + cmp.Or(ticket.Addresses...) + ". Check that it is running, and on this network."
	if refusal, refused := errors.AsType[*tunnel.Refusal](err); refused {
		state.advice = "Cannot pair: " + refusal.Message
	} else if _, disk := errors.AsType[*os.PathError](err); final || disk {
		state.advice = "Cannot pair: " + err.Error()
	}
	if final {
		state.refused = time.Now()
	}
	return state, final
}

// retireRefusal takes an old refusal off the screen of a terminal that is online.
func (l *Link) retireRefusal(now time.Time) {
	if state := l.Room.Snapshot().Link; state.Online && state.Notice != "" {
		l.update(func() { l.ticket.stale = !l.ticket.refused.IsZero() && now.Sub(l.ticket.refused) > refusalShown })
	}
}
