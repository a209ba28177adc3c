package access

import (
	"context"
	"net/http"
	"strings"

	"comstar/internal/caller"
)

// Require passes on only requests with a good bearer token, and ends them if it is revoked.
// A bad token costs one hash, and its body is never read.
func (t *Tokens) Require(next func(http.ResponseWriter, *http.Request, caller.Caller)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		token := t.find(strings.TrimSpace(secret))
		if token == nil || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", `Bearer realm="comstar"`)
			w.Header().Set("Connection", "close")
			http.Error(w, "send Authorization: Bearer TOKEN, with a token from `comstar token create USER`", http.StatusUnauthorized)
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(token.valid, cancel)()
		next(w, r.WithContext(ctx), token.Caller())
	}
}
