package oauth

import (
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"comstar/internal/platform/origin"
)

// wholeHub is the path of the resource that holds all others.
const wholeHub = "/mcp"

// issuer is the hub's --url. Without one, it is the address that the request came to, if that is known to be the hub's.
func (s *Server) issuer(r *http.Request) (string, *refusal) {
	if s.Site.Public != "" {
		public, _ := url.Parse(s.Site.Public) // connect.ParseURL has checked it
		return originOf(public), nil
	}
	u := &url.URL{Scheme: "http", Host: r.Host}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		u.Scheme = "https"
	}
	if !s.isOwn(u.Hostname(), r) {
		return "", refuse("invalid_request", "the hub does not know this address as its own; for OAuth, restart it with --url").
			withStatus(http.StatusNotFound)
	}
	return originOf(u), nil
}

func (s *Server) isOwn(host string, r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	switch {
	case origin.Policy{Hosts: s.Hosts}.AnswersTo(host):
		return true
	case local != nil && local.IP.Equal(net.ParseIP(host)):
		return true
	default: // a wildcard would vouch for names that are not the hub's
		return s.Site.Certificate != nil && slices.Contains(s.Site.Certificate.DNSNames, strings.ToLower(host))
	}
}

// originOf writes a URL's origin as a browser would.
func originOf(u *url.URL) string {
	defaultPort := ":80"
	if u.Scheme == "https" {
		defaultPort = ":443"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

// audienceOf returns the path of a resource, which must be one of the hub's MCP endpoints, or the hub itself.
func audienceOf(resource, issuer string) (string, *refusal) {
	u, err := url.Parse(resource)
	if err == nil && originOf(u) == issuer && u.User == nil && u.Fragment == "" {
		audience := strings.TrimSuffix(u.Path, "/")
		if audience == "" {
			return wholeHub, nil
		}
		if covers(wholeHub, audience) && audience == path.Clean(audience) {
			return audience, nil
		}
	}
	return "", refuse("invalid_target", "the resource is not this hub; give the client the URL %s%s", issuer, wholeHub)
}

// covers reports whether a path is the audience, or below it.
func covers(audience, path string) bool {
	rest, ok := strings.CutPrefix(path, audience)
	return ok && (rest == "" || rest[0] == '/')
}
