package oauth

import (
	"net"
	"net/url"
	"slices"
	"strings"

	"comstar/internal/platform/origin"
)

// A Place is the kind of party that a redirect URI reaches.
type Place string

// The places.
const (
	Site     Place = "site"     // by HTTPS
	Network  Place = "network"  // a machine on a private network, by plain HTTP
	Loopback Place = "loopback" // whichever program listens on the browser's machine
	App      Place = "app"      // whichever app has claimed the scheme
)

// A Destination is where an approval is sent, as far as a person can judge it.
type Destination struct {
	Place Place
	Name  string // a host, or an app's scheme
}

// notApps are the schemes that a browser handles itself, or that open another URL.
var notApps = []string{
	"", "about", "blob", "chrome", "data", "file", "filesystem", "ftp", "intent", "javascript", "mailto", "vbscript", "view-source",
	"ws", "wss",
}

var privateDomains = []string{".local", ".lan", ".internal", ".home.arpa"}

// destinationOf judges a redirect URI. Only a hub that is itself on plain HTTP sends a code over it.
func destinationOf(redirect, issuer string) (Destination, *refusal) {
	u, err := url.Parse(redirect)
	unclear := strings.ContainsFunc(redirect, func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' })
	switch {
	case err != nil, unclear, u.User != nil, slices.Contains(notApps, u.Scheme):
	case u.Scheme != "http" && u.Scheme != "https":
		return Destination{App, u.Scheme + ":"}, nil
	case u.Hostname() == "", strings.ContainsFunc(u.Host, func(r rune) bool { return r > '~' }):
	case origin.Loopback(u.Hostname()):
		return Destination{Loopback, u.Host}, nil
	case u.Scheme == "https":
		return Destination{Site, strings.ToLower(u.Host)}, nil
	case strings.HasPrefix(issuer, "http:") && isPrivate(strings.ToLower(u.Hostname())):
		return Destination{Network, strings.ToLower(u.Host)}, nil
	}
	return Destination{}, refuse("invalid_redirect_uri",
		"a redirect URI must be https, http on loopback, or an app's own scheme; in ASCII, with no user or fragment")
}

func isPrivate(host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsPrivate()
	}
	if !strings.Contains(host, ".") { // a browser reads a bare number as an address
		return host[0] >= 'a' && host[0] <= 'z'
	}
	return slices.ContainsFunc(privateDomains, func(domain string) bool { return strings.HasSuffix(host, domain) })
}

// sameRedirect compares exactly, but for the port on loopback, which a program chooses anew each time (RFC 8252).
func sameRedirect(registered, asked string) bool {
	return withoutLoopbackPort(registered) == withoutLoopbackPort(asked)
}

func withoutLoopbackPort(redirect string) string {
	u, err := url.Parse(redirect)
	if err != nil || u.Scheme != "http" || u.User != nil || u.Port() == "" || !origin.Loopback(u.Hostname()) {
		return redirect
	}
	return strings.Replace(redirect, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}
