// Package origin keeps web pages from other sites, and DNS rebinding, away from a listener.
package origin

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A Policy says which names a listener answers to. Loopback names are always its own.
type Policy struct {
	// Exposed is set for a listener beyond loopback, which cannot know all its names.
	Exposed bool
	// Hosts are further names, such as a reverse proxy's.
	Hosts []string
}

// Allows checks a request's Host and Origin.
func (p Policy) Allows(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	if !p.AnswersTo(host) {
		return false
	}
	header := r.Header.Get("Origin")
	if header == "" {
		return true
	}
	page, err := url.Parse(header)
	if err != nil {
		return false
	}
	// A page is the listener's own when no DNS answer could have made it look so.
	own := page.Host == r.Host && (r.TLS != nil || net.ParseIP(host) != nil)
	return own || p.knows(page.Hostname())
}

// AnswersTo reports whether a request for this host is let in.
func (p Policy) AnswersTo(host string) bool { return p.Exposed || p.knows(host) }

func (p Policy) knows(host string) bool {
	return Loopback(host) || slices.ContainsFunc(p.Hosts, func(known string) bool { return strings.EqualFold(known, host) })
}

// Loopback reports whether host, a name or an IP address, is this machine's loopback.
func Loopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
