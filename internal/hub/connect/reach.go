package connect

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/origin"
)

// A Site is where the hub listens.
type Site struct {
	Bound       netip.AddrPort
	Certificate *x509.Certificate // nil without TLS
	Public      string            // from [ParseURL]; optional
}

var hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_.-]*$`)

func isHostName(name string) bool { return len(name) <= 253 && hostName.MatchString(name) }

// ParseURL reads a --url, and returns it with no path. Its errors do not repeat the text, which may hold a password.
func ParseURL(text string) (*url.URL, error) {
	u := endpoint.HTTP(strings.TrimSpace(text))
	if u == nil {
		return nil, errors.New("--url is not a web address; give one such as https://hub.example.org")
	}
	if path := strings.TrimSuffix(u.Path, "/"); u.User != nil || u.RawQuery != "" || (path != "" && path != "/mcp") {
		return nil, errors.New("--url has a user, path or query; " +
			"give only the scheme, host and port, since the hub is served from the root")
	}
	host := strings.ToLower(u.Hostname())
	if ip := net.ParseIP(host); ip.IsUnspecified() || (ip == nil && !isHostName(host)) {
		return nil, errors.New("--url names no host that a client could dial; give an address, or a name in ASCII")
	}
	if port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16); err != nil || port == 0 {
		return nil, errors.New("--url has a port outside 1 to 65535")
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(strings.ToLower(u.Host), ":")}, nil
}

// Local is the URL at which the hub's own machine reaches the listener.
func (s Site) Local() string { return s.at(s.own()) }

// Reach is the URL, with no path, that another machine should use. If there is none, it is
// the best there is, and advice gives the steps that make one. Lan is from [LAN].
func (s Site) Reach(lan []netip.Addr) (url string, advice []string) {
	if s.Public != "" {
		return s.Public, nil
	}
	bound, outside := s.Bound.Addr().Unmap(), "HUB"
	if !bound.IsLoopback() && !bound.IsUnspecified() {
		lan = []netip.Addr{bound}
	}
	if len(lan) > 0 {
		outside = lan[0].String()
	}
	if s.Certificate != nil {
		return s.reachByName(lan, outside)
	}
	switch {
	case bound.IsLoopback():
		return s.Local(), s.widen(outside, outside)
	case len(lan) == 0:
		return s.Local(), []string{"This machine has no network address, so only it reaches the hub. Connect it, then run this again."}
	}
	return s.at(outside), nil
}

// reachByName keeps to the names on the certificate, since clients refuse any other.
func (s Site) reachByName(lan []netip.Addr, outside string) (url string, advice []string) {
	near := ""
	for _, host := range []string{"localhost", s.own()} {
		if origin.Loopback(host) && s.Certificate.VerifyHostname(host) == nil {
			near = host
		}
	}
	far, loopback := certifiedName(s.Certificate, lan), s.Bound.Addr().IsLoopback()
	switch {
	case far == "" && near == "":
		return s.at(outside), []string{"The certificate names no single host, so clients will refuse this URL. " +
			"Restart the hub with `--url " + s.at("NAME") + "`, for a NAME that it covers."}
	case far == "":
		return s.at(near), []string{"The certificate names only " + near + ". For another machine, get one that names the hub.",
			s.forward(outside)}
	case loopback && near != "":
		return s.at(near), s.widen(outside, far)
	case loopback: // a forwarded port would not match the certificate
		return s.at(far), slices.Delete(s.widen(outside, far), 1, 2)
	}
	return s.at(far), nil
}

// certifiedName prefers a full name, then one of the machine's addresses, then a short name.
func certifiedName(certificate *x509.Certificate, lan []netip.Addr) string {
	var full, own, rest []string
	for _, name := range certificate.DNSNames {
		name = strings.ToLower(name)
		switch {
		case !isHostName(name) || origin.Loopback(name):
		case strings.Contains(name, "."):
			full = append(full, name)
		default:
			rest = append(rest, name)
		}
	}
	for _, ip := range certificate.IPAddresses {
		if address, _ := netip.AddrFromSlice(ip); slices.Contains(lan, address.Unmap()) {
			own = append(own, ip.String())
		} else if ip.IsGlobalUnicast() {
			rest = append(rest, ip.String())
		}
	}
	return cmp.Or(slices.Concat(full, own, rest)...)
}

// widen gives the ways to reach a loopback listener from elsewhere.
func (s Site) widen(outside, name string) []string {
	return []string{
		"The hub listens on loopback, so only its own machine reaches it.",
		s.forward(outside),
		fmt.Sprintf("To open it to your network as %[1]s, restart it with `--listen :%[2]d`; for the packaged service, run "+
			"`printf '\\nCOMSTAR_LISTEN=:%[2]d\\n' | sudo tee -a /etc/comstar/hub.env && sudo systemctl restart comstar`.",
			s.at(name), s.Bound.Port()),
	}
}

func (s Site) forward(outside string) string {
	near := strconv.Itoa(int(s.Bound.Port()))
	far := net.JoinHostPort(s.own(), near)
	if s.own() != "127.0.0.1" && origin.Loopback(s.own()) {
		near = "'" + far
		far += "'" // a shell would expand an IPv6 address's brackets
	}
	return fmt.Sprintf("To use the same URL on another machine, keep this running there: `ssh -N -L %s:%s %s`", near, far, outside)
}

func (s Site) own() string {
	if address := s.Bound.Addr().Unmap(); !address.IsUnspecified() {
		return address.String()
	}
	return "127.0.0.1"
}

func (s Site) at(host string) string {
	u := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(int(s.Bound.Port())))}
	if s.Certificate != nil {
		u.Scheme = "https"
	}
	return u.String()
}
