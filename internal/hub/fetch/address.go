package fetch

import (
	"net/netip"
	"slices"
)

// reserved are the ranges, from IANA's special-purpose registries, that netip has no test for.
var reserved = prefixes(
	"0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
	"168.63.129.16/32", // Azure's agent, inside every one of its machines
	"2001::/23",        // Teredo, and other protocols
	"2002::/16",        // 6to4
	"2001:db8::/32", "3fff::/20",
)

var (
	shared   = netip.MustParsePrefix("100.64.0.0/10") // carrier-grade NAT, and Tailscale
	nat64    = netip.MustParsePrefix("64:ff9b::/96")
	globalV6 = netip.MustParsePrefix("2000::/3")
)

func prefixes(texts ...string) (all []netip.Prefix) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func within(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

// plain drops the zone, and unwraps an IPv4 address that is written as IPv6.
func plain(address netip.Addr) netip.Addr {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		return netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address
}

// inside says what kind of address this is, or nothing if it is on the internet.
// Local are the hub's own networks: with IPv6, the devices of a home have public addresses.
func inside(address netip.Addr, local []netip.Prefix) string {
	switch address = plain(address); {
	case address.IsLoopback():
		return "a loopback address"
	case address.IsLinkLocalUnicast():
		return "a link-local address"
	case address.IsPrivate(), shared.Contains(address):
		return "a private address"
	case !address.IsGlobalUnicast(), within(reserved, address), address.Is6() && !globalV6.Contains(address):
		return "a reserved address"
	case within(local, address):
		return "an address on the hub's own network"
	}
	return ""
}
