package access

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

const secretPrefix = "/secret/"

// SecretPath stands for /mcp and the token together, for a client that cannot send a header.
func SecretPath(secret string) string { return secretPrefix + secret + "/mcp" }

// secretLike matches a secret URL however it was mistyped, and a secret anywhere else, even cut short.
var secretLike = regexp.MustCompile(`(?i)^[/.]*secret/|cst_[a-z2-7]{24}|\bcs[ar]1_[\w-]{24}`)

// ServeSecretURL answers a request whose URL may hold a secret, and reports whether it was one.
// It comes before any mux, whose redirects repeat the path. Next sees /mcp…, with the secret gone.
func (t *Tokens) ServeSecretURL(w http.ResponseWriter, r *http.Request, next Handler) bool {
	if mayHoldSecret(r.URL.RawQuery) {
		r.URL.RawQuery = "" // a query is never a login
	}
	if !mayHoldSecret(r.URL.Path) {
		return false
	}
	secret, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, secretPrefix), "/")
	token := t.find(secret)
	if token == nil || !token.InURL || !strings.HasPrefix(rest+"/", "mcp/") || mayHoldSecret(rest) {
		// Home Assistant would take a 401 as a call to start OAuth.
		refuse(w, http.StatusNotFound, "this secret URL is wrong or revoked; "+
			"`comstar connect home-assistant` makes one, and other tokens go in the Authorization header")
		return true
	}
	if err := t.use(token); err != nil {
		refuse(w, http.StatusNotFound, err.Error())
		return true
	}
	r = r.Clone(r.Context())
	r.URL = &url.URL{Path: "/" + rest}
	r.RequestURI = r.URL.RequestURI()
	r.Header.Del("Referer")
	if t.ForSecretURL != nil {
		next = t.ForSecretURL(next)
	}
	token.serve(w, r, next)
	return true
}

// mayHoldSecret skips the slow pattern for the commonest texts.
func mayHoldSecret(text string) bool {
	return text != "" && text != "/mcp" && secretLike.MatchString(text)
}
