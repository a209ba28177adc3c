package oauth

import (
	"encoding/binary"
	"net/http"
	"strings"
	"time"
)

// accessLife is the default of [Options.AccessLife].
const accessLife = time.Hour

// accessContent is what an access token holds. Every call reads one, so it is not JSON.
type accessContent struct {
	expires  time.Time
	secret   string // of the grant
	audience string
}

// current is also false for a token that was issued while the clock was far ahead.
func (s *Server) current(c accessContent) bool {
	left := c.expires.Sub(s.clock.now())
	if left <= 0 {
		s.storeClock(c.expires) // so that not even a crash takes the refusal back
	}
	return left > 0 && left <= s.AccessLife+clockInterval
}

func (s *Server) sealAccess(c accessContent) string {
	content := binary.BigEndian.AppendUint64(nil, uint64(c.expires.UnixMilli()))
	return s.sealer.seal(accessToken, append(content, c.secret+" "+c.audience...))
}

func (s *Server) openAccess(text string) (accessContent, bool) {
	content, ok := s.sealer.open(accessToken, text)
	if !ok {
		return accessContent{}, false
	}
	secret, audience, _ := strings.Cut(string(content[8:]), " ")
	return accessContent{expires: time.UnixMilli(int64(binary.BigEndian.Uint64(content))), secret: secret, audience: audience}, true
}

// Resolve is part of [access.Authority].
func (s *Server) Resolve(r *http.Request, bearer string) (id string) {
	content, ok := s.openAccess(bearer)
	if !ok || !s.current(content) || !covers(content.audience, r.URL.Path) {
		return ""
	}
	return s.Tokens.IDOf(content.secret)
}
