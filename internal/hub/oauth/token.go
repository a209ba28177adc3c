package oauth

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"comstar/internal/hub/access"
)

type tokenResponse struct {
	Access    string `json:"access_token"`
	Type      string `json:"token_type"`
	ExpiresIn int64  `json:"expires_in"`
	Refresh   string `json:"refresh_token"`
}

// refreshContent is what a refresh token holds.
type refreshContent struct {
	Secret string `json:"s"` // of the grant
	Client string `json:"c"` // see hashOf
	Serial int64  `json:"n"`
}

func hashOf(clientID string) string {
	hash := sha256.Sum256([]byte(clientID))
	return encoding.EncodeToString(hash[:16])
}

func (s *Server) openRefresh(text string) (content refreshContent, ok bool) {
	data, ok := s.sealer.open(refreshToken, text)
	return content, ok && json.Unmarshal(data, &content) == nil
}

// readForm returns the id of the client that posted it.
func (s *Server) readForm(r *http.Request) (clientID string, _ *refusal) {
	if r.ParseForm() != nil || len(r.PostForm) == 0 {
		return "", refuse("invalid_request", "post a form of at most %d KiB, as application/x-www-form-urlencoded", maxBody>>10)
	}
	if refused := checkOnce(r.PostForm); refused != nil {
		return "", refused
	}
	return s.authenticate(r)
}

func (s *Server) token(r *http.Request) (any, *refusal) {
	issuer, refused := s.issuer(r)
	if refused != nil {
		return nil, refused
	}
	clientID, refused := s.readForm(r)
	if refused != nil {
		return nil, refused
	}
	switch r.PostForm.Get("grant_type") {
	case "authorization_code":
		return s.redeem(clientID, issuer, r.PostForm)
	case "refresh_token":
		return s.refresh(clientID, issuer, r.PostForm)
	default:
		return nil, refuse("unsupported_grant_type", "grant_type must be authorization_code or refresh_token")
	}
}

func (s *Server) refresh(clientID, issuer string, form url.Values) (any, *refusal) {
	content, ok := s.openRefresh(form.Get("refresh_token"))
	if !ok || content.Client != hashOf(clientID) {
		return nil, refuse("invalid_grant", "the refresh token is not one that this hub gave this client; log in again")
	}
	token, refused := s.grantOf(content.Secret)
	if refused != nil {
		return nil, refused
	}
	audience, refused := narrow(token, form.Get("resource"), issuer)
	if refused != nil {
		return nil, refused
	}
	serial, err := s.rotate(token.ID, content.Serial)
	if errors.Is(err, errReplayed) {
		s.end(content.Secret, "a replaced OAuth refresh token was used, so someone may have a copy")
		return nil, refuse("invalid_grant", "the refresh token had been replaced, so its grant is revoked; log in again")
	} else if err != nil {
		s.Log.Error("an OAuth grant could not be read; run `comstar doctor`", "token", token.ID, "why", err)
		return nil, refuse("server_error", "the hub could not read its store; try again later").withStatus(http.StatusServiceUnavailable)
	}
	content.Serial = serial
	return s.issue(token, audience, content), nil
}

func (s *Server) grantOf(secret string) (access.Token, *refusal) {
	token, err := s.Tokens.Use(s.Tokens.IDOf(secret))
	switch {
	case err == nil:
		return token, nil
	case errors.Is(err, access.ErrClockWrong): // after invalid_grant, a client would throw its login away
		return token, refuse("temporarily_unavailable", "%v", err).withStatus(http.StatusServiceUnavailable)
	default:
		return token, refuse("invalid_grant", "the grant has expired or was revoked; log in again")
	}
}

// narrow returns a new access token's audience: the grant's, or the part of it that the client asks for.
func narrow(token access.Token, resource, issuer string) (string, *refusal) {
	if resource == "" {
		return token.OAuth.Audience, nil
	}
	audience, refused := audienceOf(resource, issuer)
	if refused == nil && !covers(token.OAuth.Audience, audience) {
		return "", refuse("invalid_target", "the resource is not the one that was approved; log in to it separately")
	}
	return audience, refused
}

func (s *Server) issue(token access.Token, audience string, refresh refreshContent) tokenResponse {
	life := s.AccessLife
	if !token.Expires.IsZero() {
		life = max(time.Second, min(life, time.Until(token.Expires)))
	}
	expires := s.clock.now().Add(s.AccessLife)
	s.lastExpiry.Store(expires.UnixMilli())
	content, _ := json.Marshal(refresh)
	return tokenResponse{
		Access:    s.sealAccess(accessContent{expires: expires, secret: refresh.Secret, audience: audience}),
		Type:      "Bearer",
		ExpiresIn: int64(life / time.Second),
		Refresh:   s.sealer.seal(refreshToken, content),
	}
}

// revoke ends the whole grant, for either of its tokens. RFC 7009 answers an unknown token like any other.
func (s *Server) revoke(r *http.Request) (any, *refusal) {
	clientID, refused := s.readForm(r)
	if refused != nil {
		return nil, refused
	}
	const why = "its OAuth client logged out"
	text := r.PostForm.Get("token")
	if text == "" {
		return nil, refuse("invalid_request", "give the token to revoke")
	}
	if content, ok := s.openRefresh(text); ok {
		if content.Client != hashOf(clientID) {
			return nil, refuse("invalid_grant", "the token is another client's")
		}
		s.end(content.Secret, why)
	} else if content, ok := s.openAccess(text); ok && s.current(content) {
		s.end(content.secret, why)
	}
	return struct{}{}, nil
}

func (s *Server) end(secret, why string) {
	if err := s.Tokens.End(secret, why); err != nil {
		s.Log.Error("an OAuth grant's end could not be stored", "why", err)
	}
}
