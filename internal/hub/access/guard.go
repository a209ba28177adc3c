package access

import (
	"errors"
	"net/http"
	"strings"

	"comstar/internal/protocol/caller"
)

// A Handler serves a caller who has been identified.
type Handler func(http.ResponseWriter, *http.Request, caller.Caller)

// An Authority issues access tokens, each of which stands for a listed Token for a while.
type Authority interface {
	// Resolve returns the id of the Token that an access token stands for at the request's URL, or "".
	Resolve(r *http.Request, accessToken string) (id string)
	// Challenge returns what a 401 adds to WWW-Authenticate, such as `resource_metadata="URL"`, or "".
	Challenge(r *http.Request) string
}

// Require passes on only requests with a good bearer token, and ends them if it is revoked or expires.
// A bad token costs one hash, and its body is never read.
func (t *Tokens) Require(next Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch token := t.bearer(w, r, t.Authority); {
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
		switch token := t.bearer(w, r, nil); {
		case token == nil:
		case token.Limited():
			refuse(w, http.StatusForbidden, "this token is limited; use one from `comstar token create USER --metrics`")
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// bearer returns the request's token, or refuses the request and returns nil.
func (t *Tokens) bearer(w http.ResponseWriter, r *http.Request, authority Authority) *liveToken {
	token := t.identify(r, authority)
	if token == nil {
		challenge(w, r, authority, "")
		refuse(w, http.StatusUnauthorized, "send Authorization: Bearer TOKEN, with a token from `comstar token create USER`")
		return nil
	}
	switch err := t.use(token); {
	case err == nil:
		return token
	case errors.Is(err, ErrClockWrong):
		refuse(w, http.StatusServiceUnavailable, err.Error()) // after a 401, a client would throw its login away
	default:
		challenge(w, r, authority, err.Error())
		refuse(w, http.StatusUnauthorized, err.Error())
	}
	return nil
}

func (t *Tokens) identify(r *http.Request, authority Authority) *liveToken {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	secret = strings.TrimSpace(secret)
	if token := t.find(secret); token != nil || authority == nil {
		return token
	}
	return t.findID(authority.Resolve(r, secret))
}

// challenge sets the header of a 401, as RFC 6750 has it. It repeats any description, since many clients show no body.
func challenge(w http.ResponseWriter, r *http.Request, authority Authority, description string) {
	header := `Bearer realm="comstar"`
	if r.Header.Get("Authorization") != "" {
		header += `, error="invalid_token"`
	}
	if description != "" {
		header += `, error_description="` + description + `"`
	}
	if authority != nil {
		if more := authority.Challenge(r); more != "" {
			header += ", " + more
		}
	}
	w.Header().Set("WWW-Authenticate", header)
}

func (token *liveToken) serve(w http.ResponseWriter, r *http.Request, next Handler) {
	ctx, release := caller.WithGrant(r.Context(), token.valid)
	defer release()
	who := token.Caller()
	who.Rooms = token.rooms()
	next(w, r.WithContext(ctx), who)
}

func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Connection", "close")
	http.Error(w, why, status)
}
