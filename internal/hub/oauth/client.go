package oauth

import (
	"cmp"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// maxClientID bounds a registered client's name and redirect URIs, which its id holds.
	maxClientID = 1536
	maxName     = 60 // letters; the rest is cut
)

// A client is what the hub knows of a program that asks for access. All of it is the program's own claim.
type client struct {
	Name         string   `json:"n,omitempty"`
	Redirects    []string `json:"r"`
	Confidential bool     `json:"c,omitempty"`
}

// clientMetadata is what the hub reads of a registration (RFC 7591) or a metadata document.
type clientMetadata struct {
	ID            string   `json:"client_id"`
	Name          string   `json:"client_name,omitempty"`
	Redirects     []string `json:"redirect_uris"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

type registration struct {
	clientMetadata
	Issued        int64  `json:"client_id_issued_at"`
	Secret        string `json:"client_secret,omitempty"`
	SecretExpires *int64 `json:"client_secret_expires_at,omitempty"` // 0 is never
}

// register stores nothing: the id that it gives is the registration, sealed.
func (s *Server) register(r *http.Request) (any, *refusal) {
	issuer, refused := s.issuer(r)
	if refused != nil {
		return nil, refused
	}
	var asked clientMetadata
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &asked) != nil {
		return nil, refuse("invalid_client_metadata", "send RFC 7591's JSON object, of at most %d KiB", maxBody>>10)
	}
	asked.AuthMethod = cmp.Or(asked.AuthMethod, "client_secret_basic")
	if refused := checkRegistration(asked, issuer); refused != nil {
		return nil, refused
	}
	c := client{Name: tidyName(asked.Name), Redirects: asked.Redirects, Confidential: asked.AuthMethod != "none"}
	content, _ := json.Marshal(c)
	id := s.sealer.seal(clientID, content)
	if len(id) > maxClientID {
		return nil, refuse("invalid_client_metadata", "the name and redirect URIs come to over 1 KiB; register fewer")
	}
	answer := registration{clientMetadata: asked, Issued: time.Now().Unix()}
	answer.ID, answer.Name = id, c.Name
	answer.GrantTypes, answer.ResponseTypes = grantTypes, responseTypes
	if c.Confidential {
		answer.Secret, answer.SecretExpires = s.sealer.clientSecret(id), new(int64)
	}
	return answer, nil
}

func checkRegistration(asked clientMetadata, issuer string) *refusal {
	switch {
	case !slices.Contains(authMethods, asked.AuthMethod):
		return refuse("invalid_client_metadata", "token_endpoint_auth_method must be one of %s", strings.Join(authMethods, ", "))
	case len(asked.GrantTypes) > 0 && !slices.Contains(asked.GrantTypes, "authorization_code"):
		return refuse("invalid_client_metadata", "grant_types must hold authorization_code; without a browser, use a bearer token")
	case len(asked.Redirects) == 0:
		return refuse("invalid_redirect_uri", "give at least one of redirect_uris")
	}
	for _, redirect := range asked.Redirects {
		if _, refused := destinationOf(redirect, issuer); refused != nil {
			return refused
		}
	}
	return nil
}

// tidyName leaves out what could disturb a terminal or turn a line around.
func tidyName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	letters := []rune(strings.Join(words, " "))
	return string(letters[:min(len(letters), maxName)])
}

func (s *Server) registered(id string) (client, *refusal) {
	var c client
	content, ok := s.sealer.open(clientID, id)
	if !ok || json.Unmarshal(content, &c) != nil {
		return client{}, refuse("invalid_client", "the client_id is not from this hub; remove the hub from the client, and add it again")
	}
	return c, nil
}

// authenticate returns the id of the client that posted a form. One with a metadata document has no secret.
func (s *Server) authenticate(r *http.Request) (id string, _ *refusal) {
	id, secret := r.PostForm.Get("client_id"), r.PostForm.Get("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		id, _ = url.PathUnescape(user)
		secret, _ = url.PathUnescape(password)
	}
	if isDocument(id) {
		return id, nil
	}
	c, refused := s.registered(id)
	if refused != nil {
		return "", refused.withStatus(http.StatusUnauthorized)
	}
	if c.Confidential && subtle.ConstantTimeCompare([]byte(secret), []byte(s.sealer.clientSecret(id))) != 1 {
		return "", refuse("invalid_client", "the client_secret is missing or wrong").withStatus(http.StatusUnauthorized)
	}
	return id, nil
}
