package hub

import (
	"context"

	"comstar/internal/connect"
	"comstar/internal/operator"
)

func (h *hub) connect(ctx context.Context, in operator.Connection) (connect.Setup, error) {
	token, err := h.createToken(ctx, in.Grant)
	return connect.Setup{Token: token.Token.ID, Where: "Send this as a bearer token to " + token.URL + ".", Paste: token.Secret}, err
}

// reach is the URL, with no path, that another machine should use. If there is none, advice gives the steps that make one.
func (h *hub) reach() (url string, advice []string) { return h.listeners.url, nil }
