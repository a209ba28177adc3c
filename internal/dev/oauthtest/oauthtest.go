// Package oauthtest is a stand-in for Google's OAuth endpoints, on loopback.
package oauthtest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

const scopePrefix = "https://www.googleapis.com/auth/"

// A Server checks the client, the redirect and PKCE, and takes each code once.
type Server struct {
	*httptest.Server

	mu        sync.Mutex
	consents  map[string]url.Values // by code
	refusals  map[string]Refusal    // by refresh token
	scopes    map[string]string     // by refresh token, where they are fewer than usual
	refreshes int
}

// A Refusal is an OAuth error.
type Refusal struct {
	Status      int    `json:"-"`
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{consents: map[string]url.Values{}, refusals: map[string]Refusal{}, scopes: map[string]string{}}
	s.Server = httptest.NewServer(http.HandlerFunc(s.token))
	t.Cleanup(s.Close)
	return s
}

// Env points a program at the server.
func (s *Server) Env() []string {
	return []string{
		"GOOGLE_CLIENT_ID=sample-client", "GOOGLE_CLIENT_SECRET=sample-secret",
		"COMSTAR_GOOGLE_AUTH_URL=" + s.URL + "/auth", "COMSTAR_GOOGLE_TOKEN_URL=" + s.URL + "/token",
	}
}

// Consent is a user at the consent page, who unticks some scopes. It returns where their browser
// is sent. The refresh token will be "refresh-USER", and the email USER@example.com.
func (s *Server) Consent(page, user string, unticked ...string) string {
	_, text, _ := strings.Cut(page, "?")
	asked, _ := url.ParseQuery(text)
	asked.Set("user", user)
	for _, scope := range unticked {
		asked.Set("scope", strings.Replace(asked.Get("scope"), scopePrefix+scope, "", 1))
	}
	code := "4/" + rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.consents[code] = asked
	return asked.Get("redirect_uri") + "/?" + url.Values{"state": {asked.Get("state")}, "code": {code}}.Encode()
}

// Refuse answers this from now on to a refresh token.
func (s *Server) Refuse(token string, refusal Refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[token] = refusal
}

// Limit gives a refresh token only these scopes, such as "calendar".
func (s *Server) Limit(token string, scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scopes[token] = scopePrefix + strings.Join(scopes, " "+scopePrefix)
}

// Owner is the user for whom a request's access token was refreshed, or empty.
func Owner(r *http.Request) string {
	_, user, _ := strings.Cut(r.Header.Get("Authorization"), "Bearer access-refresh-")
	return user
}

// Refreshes counts the refresh requests.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := struct {
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token,omitempty"`
		Scope   string `json:"scope,omitempty"`
		ID      string `json:"id_token,omitempty"`
		Seconds int    `json:"expires_in"`
	}{Access: "access", Seconds: 3599}
	var refusal Refusal
	asked := s.consents[r.FormValue("code")]
	delete(s.consents, r.FormValue("code"))
	switch {
	case r.FormValue("client_id") != "sample-client" || r.FormValue("client_secret") != "sample-secret":
		refusal = Refusal{Status: http.StatusUnauthorized, Code: "invalid_client"}
	case r.FormValue("grant_type") == "refresh_token":
		s.refreshes++
		reply.Access, reply.Scope = "access-"+r.FormValue("refresh_token"), s.scopes[r.FormValue("refresh_token")]
		refusal = s.refusals[r.FormValue("refresh_token")]
	case asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")),
		asked.Get("redirect_uri") != r.FormValue("redirect_uri"):
		refusal = Refusal{Status: http.StatusBadRequest, Code: "invalid_grant"}
	default:
		reply.Scope = asked.Get("scope")
		reply.ID = "e30." + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"email":"%s@example.com"}`, asked.Get("user"))) + "."
		if asked.Get("access_type") == "offline" && asked.Get("prompt") == "consent" {
			reply.Refresh = "refresh-" + asked.Get("user")
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if refusal.Status != 0 {
		w.WriteHeader(refusal.Status)
		_ = json.NewEncoder(w).Encode(refusal)
		return
	}
	_ = json.NewEncoder(w).Encode(reply)
}
