package fetch

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"comstar/internal/platform/yamlfile"
)

// Config is the fetch section of agent.yaml.
type Config struct {
	At    yamlfile.At
	Allow yamlfile.Names `yaml:"allow"`
}

// Check reports the entries that cannot be read. It quotes none, since a pasted URL may hold a secret.
func (c Config) Check() {
	for i, entry := range c.Allow {
		if _, ok := parseRule(entry); !ok {
			c.At.Errorf("allow", "entry %d of allow is not a host; write a name, an address or a network, with no path or *, "+
				"such as nas.local, 192.168.1.20:8123 or 192.168.1.0/24", i+1)
		}
	}
}

// A rule allows a name, wherever it leads, or else a network.
type rule struct {
	name    string
	network netip.Prefix
	port    uint16 // 0 is any
}

type rules []rule

func (rs rules) allow(name string, to netip.AddrPort) bool {
	return slices.ContainsFunc(rs, func(r rule) bool {
		matches := r.network.Contains(plain(to.Addr())) || r.name != "" && r.name == foldName(name)
		return matches && (r.port == 0 || r.port == to.Port())
	})
}

func foldName(name string) string { return strings.TrimSuffix(strings.ToLower(name), ".") }

var (
	defaultPorts = map[string]string{"http": "80", "https": "443"}
	// hostNames lets underscores through, which containers' names have.
	hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false))
)

func parseRule(entry string) (r rule, ok bool) {
	entry = strings.TrimSpace(entry)
	if network, err := netip.ParsePrefix(entry); err == nil {
		return rule{network: network.Masked()}, true
	}
	host, port, ok := splitEntry(entry)
	if !ok {
		return rule{}, false
	}
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return rule{}, false
		}
		r.port = uint16(number)
	}
	if address, err := netip.ParseAddr(host); err == nil {
		r.network = netip.PrefixFrom(plain(address), plain(address).BitLen())
		return r, true
	}
	name, err := hostNames.ToASCII(host)
	r.name = foldName(name)
	mistypedAddress := strings.Trim(r.name, "0123456789.") == ""
	return r, err == nil && !mistypedAddress && strings.Trim(r.name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

// splitEntry also takes a site's address as a browser shows it, which allows that one port.
func splitEntry(entry string) (host, port string, ok bool) {
	if _, err := netip.ParseAddr(entry); err == nil {
		return entry, "", true
	}
	if !strings.Contains(entry, "://") {
		entry = "//" + entry
	}
	u, err := url.Parse(entry)
	if err != nil || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return "", "", false
	}
	if port = u.Port(); port == "" {
		port = defaultPorts[u.Scheme]
	}
	return u.Hostname(), port, u.Scheme == "" || defaultPorts[u.Scheme] != ""
}
