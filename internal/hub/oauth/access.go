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
	issued   time.Time
	secret   string // of the grant
	audience string
}

// current is also false for a token that was issued while the clock was far ahead.
func (c accessContent) current(now time.Time, life time.Duration) bool {
	return now.Sub(c.issued).Abs() < life
}

func (s *Server) sealAccess(c accessContent) string {
	content := binary.BigEndian.AppendUint64(nil, uint64(c.issued.UnixMilli()))
	return s.sealer.seal(accessToken, append(content, c.secret+" "+c.audience...))
}

func (s *Server) openAccess(text string) (accessContent, bool) {
	content, ok := s.sealer.open(accessToken, text)
	if !ok {
		return accessContent{}, false
	}
	secret, audience, _ := strings.Cut(string(content[8:]), " ")
	return accessContent{issued: time.UnixMilli(int64(binary.BigEndian.Uint64(content))), secret: secret, audience: audience}, true
}

// Resolve is part of [access.Authority].
func (s *Server) Resolve(r *http.Request, bearer string) (id string) {
	content, ok := s.openAccess(bearer)
	if !ok || !content.current(s.clock.now(), s.AccessLife) || !covers(content.audience, r.URL.Path) {
		return ""
	}
	return s.Tokens.IDOf(content.secret)
}
