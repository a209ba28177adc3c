package oauth

import (
	"crypto/rand"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"comstar/internal/hub/access"
)

// codeLife is how long a client has to collect its grant.
const codeLife = 5 * time.Minute

// A code is an approval on its way to the client. Once redeemed it is kept until its time is up, to notice a replay.
type code struct {
	request  Request
	secret   string
	redeemed bool
	timer    *time.Timer
}

// Client describes the asking client in its grant.
func (q *Request) Client() *access.OAuthClient {
	return &access.OAuthClient{Name: q.Name, Destination: q.Destination.Name, Audience: q.Audience}
}

// Approve hands the token with this secret to the request's client, by the URL that it returns.
// If the client never collects it, it is revoked.
func (s *Server) Approve(request Request, secret string) string {
	name := rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.codes[name] = &code{request: request, secret: secret, timer: time.AfterFunc(codeLife, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.dropCode(name)
	})}
	return request.answer(url.Values{"code": {name}})
}

// Close revokes the grants that have not been collected, since their codes end with the hub.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.codes {
		s.dropCode(name)
	}
}

func (s *Server) dropCode(name string) {
	c := s.codes[name]
	if c == nil {
		return
	}
	c.timer.Stop()
	delete(s.codes, name)
	if !c.redeemed {
		s.end(c.secret, "its OAuth client never collected it")
	}
}

// redeem ends the grant only for a replay that is otherwise good: to have seen a code is not enough to lock its client out.
func (s *Server) redeem(clientID, issuer string, form url.Values) (any, *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.codes[form.Get("code")]
	verifier := form.Get("code_verifier")
	switch {
	case c == nil || c.request.ClientID != clientID:
		return nil, refuse("invalid_grant", "the code is wrong, another client's, or over 5 minutes old; log in again")
	case form.Has("redirect_uri") && form.Get("redirect_uri") != c.request.Redirect:
		return nil, refuse("invalid_grant", "the redirect_uri is not the one that the code was sent to")
	case len(verifier) < 43 || oauth2.S256ChallengeFromVerifier(verifier) != c.request.Challenge:
		return nil, refuse("invalid_grant", "the code_verifier is under 43 characters, or does not match the code_challenge")
	case c.redeemed:
		s.end(c.secret, "its OAuth code was used twice, so someone may have a copy")
		return nil, refuse("invalid_grant", "the code has been used already, so its grant is revoked; log in again")
	}
	token, refused := s.grantOf(c.secret)
	if refused != nil {
		return nil, refused
	}
	audience, refused := narrow(token, form.Get("resource"), issuer)
	if refused != nil {
		return nil, refused
	}
	c.redeemed = true
	return s.issue(token, audience, refreshContent{Secret: c.secret, Client: hashOf(clientID)}), nil
}
