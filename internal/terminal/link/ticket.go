package bridge

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"comstar/internal/platform/yamlfile"
	"comstar/tunnel"
)

// ticketFile, in the data folder, holds a ticket that the bridge is to redeem by itself.
const ticketFile = "ticket"

const ticketPause = 2 * time.Second

// ticketState is why the pending ticket has not paired this terminal.
type ticketState struct {
	problem, advice string
	refused         time.Time // zero while it is still being tried
	stale           bool      // off the screen, though still in the status
}

// redeemTickets tries a pending ticket until the hub takes or refuses it. A refused
// one stays while the terminal is unpaired, so that the reason outlasts a restart.
func (b *bridge) redeemTickets(ctx context.Context, dialer *dialer) {
	path := filepath.Join(b.data, ticketFile)
	var settled []byte
	var last ticketState
	for ctx.Err() == nil {
		if text, err := yamlfile.Read(path); err == nil && !bytes.Equal(text, settled) {
			state, final := b.tryTicket(ctx, dialer, string(text))
			if ctx.Err() != nil {
				return
			}
			if state.advice != last.advice && state.problem != "" {
				b.log.Warn("the ticket has not paired this terminal", "why", state.problem)
			}
			last = state
			b.update(func() { b.link.ticket = state })
			if final {
				settled = text
				id, _ := loadIdentity(b.data)
				if now, _ := yamlfile.Read(path); id.Pairing != nil && bytes.Equal(now, text) {
					_ = os.Remove(path) // if it stays, the hub gives the same answer after a restart
				}
			}
		} else if err != nil && settled == nil && last.problem != "" { // withdrawn
			last = ticketState{}
			b.update(func() { b.link.ticket = last })
		}
		select {
		case <-time.After(ticketPause):
		case <-ctx.Done():
		}
	}
}

func (b *bridge) tryTicket(ctx context.Context, dialer *dialer, text string) (_ ticketState, final bool) {
	ticket, err := tunnel.ParseTicket(text)
	if final = err != nil; !final {
		if _, err = redeem(ctx, b.data, ticket, dialer); err == nil {
			return ticketState{}, true
		}
		final = errors.Is(err, tunnel.ErrTicketExpired) || errors.Is(err, tunnel.ErrTicketUsed) || errors.Is(err, tunnel.ErrTicketUnknown)
	}
	state := ticketState{problem: err.Error(), advice: "The hub is unreachable at " + append(ticket.Addresses, "")[0] + ". Check that it is running, and on this network."}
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
