package hub

import (
	"context"
	"encoding/json"
	"net/http"

	"comstar/internal/hub/access"
	"comstar/internal/hub/connect"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/google"
	"comstar/internal/hub/hubdb"
	"comstar/internal/hub/operator"
	"comstar/internal/hub/vision"
	"comstar/internal/platform/footprint"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/tunnel"
)

// operatorRoutes serves the commands that arrive on the hub's socket.
func (h *hub) operatorRoutes() http.Handler {
	mux := http.NewServeMux()
	operator.Invite.Handle(mux, func(_ context.Context, in operator.Invitation) (operator.Ticket, error) {
		return h.invite(in, hubdb.FromSocket)
	})
	operator.Tickets.Handle(mux, func(context.Context, operator.None) ([]fleet.Ticket, error) { return h.fleet.Tickets(), nil })
	operator.WithdrawTicket.Handle(mux, func(_ context.Context, id string) (operator.None, error) {
		return operator.None{}, h.fleet.Withdraw(id, hubdb.FromSocket)
	})
	operator.Terminals.Handle(mux, func(context.Context, operator.None) ([]fleet.Status, error) { return h.fleet.List(), nil })
	operator.Unpair.Handle(mux, func(_ context.Context, room string) (operator.None, error) {
		return operator.None{}, h.fleet.Unpair(room, hubdb.FromSocket)
	})
	operator.CreateToken.Handle(mux, h.createToken)
	operator.CreateMetricsToken.Handle(mux, h.createMetricsToken)
	operator.Tokens.Handle(mux, func(context.Context, operator.None) ([]access.Token, error) { return h.tokens.List(), nil })
	operator.RevokeToken.Handle(mux, func(_ context.Context, id string) (operator.None, error) {
		return operator.None{}, h.tokens.Revoke(id, hubdb.FromSocket)
	})
	operator.Tools.Handle(mux, func(context.Context, operator.None) ([]tool.Listing, error) {
		return h.router.Tools(caller.Operator()), nil
	})
	operator.Call.Handle(mux, h.call)
	operator.Reload.Handle(mux, h.reload)
	operator.Update.Handle(mux, h.update)
	operator.Runtime.Handle(mux, func(context.Context, operator.None) (footprint.Runtime, error) { return footprint.Read(), nil })
	operator.Connect.Handle(mux, func(_ context.Context, in operator.Connection) (connect.Setup, error) {
		return h.connect(in, hubdb.FromSocket)
	})
	h.consoleCommand(mux)
	h.serviceRoutes(mux)
	h.backupRoutes(mux)
	h.faceRoutes(mux)
	h.googleRoutes(mux)
	h.doctorRoutes(mux)
	return mux
}

func (h *hub) invite(in operator.Invitation, by hubdb.Source) (operator.Ticket, error) {
	ticket := tunnel.Ticket{Hub: h.store.publicKey(), Addresses: in.Addresses}
	if len(ticket.Addresses) == 0 {
		ticket.Addresses = addressesOf(h.listeners.tunnel)
	}
	text, err := h.fleet.Invite(by, in.Room, ticket, in.TTL)
	return operator.Ticket{Text: text, Addresses: ticket.Addresses, Replaces: h.fleet.Has(caller.RoomKey(in.Room))}, err
}

func (h *hub) call(ctx context.Context, in operator.ToolCall) (json.RawMessage, error) {
	listing, _ := h.router.Find(in.Tool)
	result, err := h.router.Call(ctx, tool.Call{Caller: caller.Operator(), Tool: in.Tool, Arguments: listing.Arguments(in.Arguments)})
	return json.RawMessage(result), err
}

func (h *hub) update(ctx context.Context, in operator.RoomUpdate) (status terminal.UpdateStatus, _ error) {
	t, err := h.fleet.Terminal(caller.RoomKey(in.Room))
	if err != nil {
		return status, err
	}
	status, err = terminal.UpdateRoute.Ask(ctx, t.Post, in.Step)
	if err == nil && in.Step.Try != nil {
		h.Log.Info("sent a terminal a new bridge", "room", t.Room, "sha256", in.Step.Try.SHA256, "outcome", status.Outcome)
	}
	return status, err
}

func (h *hub) faceRoutes(mux *http.ServeMux) {
	operator.EnrolFace.Handle(mux, func(ctx context.Context, in vision.Enrolment) (string, error) {
		return h.setup.Load().vision.Enrol(ctx, in)
	})
	operator.Faces.Handle(mux, func(ctx context.Context, _ operator.None) ([]string, error) {
		return h.setup.Load().vision.Enrolled(ctx)
	})
	operator.DeleteFace.Handle(mux, func(ctx context.Context, user string) (operator.None, error) {
		return operator.None{}, h.setup.Load().vision.Forget(ctx, user)
	})
}

func (h *hub) googleRoutes(mux *http.ServeMux) {
	operator.LinkGoogle.Handle(mux, func(_ context.Context, link operator.GoogleLink) (operator.None, error) {
		return operator.None{}, h.accounts.Save(link.User, link.Grant)
	})
	operator.UnlinkGoogle.Handle(mux, func(_ context.Context, user string) (operator.None, error) {
		return operator.None{}, h.accounts.Remove(user)
	})
	operator.GoogleAccounts.Handle(mux, func(context.Context, operator.None) ([]google.Account, error) {
		return h.accounts.List(), nil
	})
}
