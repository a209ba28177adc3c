package hub

import (
	"context"
	"net/http"

	"comstar/internal/operator"
	"comstar/internal/workspace"
)

func (h *hub) googleRoutes(mux *http.ServeMux) {
	operator.LinkGoogle.Handle(mux, func(_ context.Context, link operator.GoogleLink) (operator.None, error) {
		return operator.None{}, h.accounts.Save(link.User, link.Grant)
	})
	operator.UnlinkGoogle.Handle(mux, func(_ context.Context, user string) (operator.None, error) {
		return operator.None{}, h.accounts.Remove(user)
	})
	operator.GoogleAccounts.Handle(mux, func(context.Context, operator.None) ([]workspace.Account, error) {
		return h.accounts.List(), nil
	})
}
