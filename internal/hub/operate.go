package hub

import (
	"context"
	"crypto/ed25519"
	"net/http"

	"comstar/internal/access"
	"comstar/internal/caller"
	"comstar/internal/fleet"
	"comstar/internal/operator"
	"comstar/internal/tool"
	"comstar/tunnel"
)

// operatorRoutes serves the commands that arrive on the hub's socket.
func (h *hub) operatorRoutes() http.Handler {
	mux := http.NewServeMux()
	operator.Invite.Handle(mux, h.invite)
	operator.Terminals.Handle(mux, func(context.Context, operator.None) ([]fleet.Status, error) { return h.fleet.List(), nil })
	operator.Unpair.Handle(mux, func(_ context.Context, room string) (operator.None, error) {
		return operator.None{}, h.fleet.Unpair(room)
	})
	operator.CreateToken.Handle(mux, h.createToken)
	operator.CreateMetricsToken.Handle(mux, h.createMetricsToken)
	operator.Tokens.Handle(mux, func(context.Context, operator.None) ([]access.Token, error) { return h.tokens.List(), nil })
	operator.RevokeToken.Handle(mux, func(_ context.Context, id string) (operator.None, error) {
		return operator.None{}, h.tokens.Revoke(id)
	})
	operator.Tools.Handle(mux, func(context.Context, operator.None) ([]tool.Listing, error) {
		return h.router.Tools(caller.Operator()), nil
	})
	operator.Call.Handle(mux, h.call)
	operator.Reload.Handle(mux, h.reload)
	operator.Update.Handle(mux, h.update)
	operator.Runtime.Handle(mux, readRuntime)
	operator.Connect.Handle(mux, h.connect)
	h.consoleCommand(mux)
	h.serviceRoutes(mux)
	h.backupRoutes(mux)
	h.faceRoutes(mux)
	h.googleRoutes(mux)
	h.doctorRoutes(mux)
	return mux
}

func (h *hub) invite(_ context.Context, in operator.Invitation) (operator.Ticket, error) {
	ticket := tunnel.Ticket{Hub: h.store.key.Public().(ed25519.PublicKey), Addresses: in.Addresses}
	if len(ticket.Addresses) == 0 {
		ticket.Addresses = addressesOf(h.listeners.tunnel)
	}
	text, err := h.fleet.Invite(in.Room, ticket, in.TTL)
	return operator.Ticket{Text: text, Addresses: ticket.Addresses, Replaces: h.fleet.Has(caller.RoomKey(in.Room))}, err
}

func (h *hub) call(ctx context.Context, in operator.ToolCall) (tool.Parts, error) {
	listing, _ := h.router.Find(in.Tool)
	result, err := h.router.Call(ctx, tool.Call{Caller: caller.Operator(), Tool: in.Tool, Arguments: listing.Arguments(in.Arguments)})
	return result.Parts(), err
}
