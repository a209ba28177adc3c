package access

import (
	"net/http"
	"strings"

	"comstar/internal/protocol/caller"
)

// A Handler serves a caller who has been identified.
type Handler func(http.ResponseWriter, *http.Request, caller.Caller)

// Require passes on only requests with a good bearer token, and ends them with errRevoked if it is revoked.
// A bad token costs one hash, and its body is never read.
func (t *Tokens) Require(next Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch token := t.bearer(w, r); {
		case token == nil:
		case token.Metrics:
			refuse(w, http.StatusForbidden, "this token reaches only /metrics")
		default:
			token.serve(w, r, next)
		}
	}
}

// RequireUnlimited passes on only requests whose token may know of every room and provider.
func (t *Tokens) RequireUnlimited(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch token := t.bearer(w, r); {
		case token == nil:
		case token.Limited():
			refuse(w, http.StatusForbidden, "this token is limited; use one from `comstar token create USER --metrics`")
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// bearer returns the request's token, or answers 401 and returns nil.
func (t *Tokens) bearer(w http.ResponseWriter, r *http.Request) *liveToken {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token := t.find(strings.TrimSpace(secret))
	if token == nil || !strings.EqualFold(scheme, "Bearer") {
		w.Header().Set("WWW-Authenticate", `Bearer realm="comstar"`)
		refuse(w, http.StatusUnauthorized, "send Authorization: Bearer TOKEN, with a token from `comstar token create USER`")
		return nil
	}
	return token
}

func (token *liveToken) serve(w http.ResponseWriter, r *http.Request, next Handler) {
	ctx, release := caller.WithGrant(r.Context(), token.valid)
	defer release()
	next(w, r.WithContext(ctx), token.Caller())
}

func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Connection", "close")
	http.Error(w, why, status)
}
