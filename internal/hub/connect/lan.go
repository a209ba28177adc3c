package connect

import (
	"math"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// A port is an address, and the interface that has it.
type port struct {
	name    string
	address netip.Addr
}

// LAN lists this machine's addresses, with the one that a neighbour most likely reaches first. It sends no packet.
func LAN() []netip.Addr {
	var ports []port
	interfaces, _ := net.Interfaces()
	for _, each := range interfaces {
		if each.Flags&net.FlagRunning == 0 || each.Flags&net.FlagLoopback != 0 {
			continue
		}
		addresses, _ := each.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
				ports = append(ports, port{each.Name, prefix.Addr()})
			}
		}
	}
	routes, _ := os.ReadFile("/proc/net/route") // other systems go by the interfaces' names alone
	return likeliest(ports, defaultInterface(string(routes)))
}

func likeliest(ports []port, preferred string) (addresses []netip.Addr) {
	virtual := strings.Fields("docker br- veth vEthernet virbr vmnet vboxnet lxc lxd cni podman flannel bridge tun utun wg")
	rank := func(p port) (rank int) {
		if p.name != preferred {
			rank++
		}
		if p.address.Is6() {
			rank += 2
		}
		if p.name != preferred && slices.ContainsFunc(virtual, func(prefix string) bool { return strings.HasPrefix(p.name, prefix) }) {
			rank += 4
		}
		return rank
	}
	slices.SortStableFunc(ports, func(a, b port) int { return rank(a) - rank(b) })
	for _, p := range ports {
		addresses = append(addresses, p.address)
	}
	return addresses
}

// defaultInterface reads /proc/net/route for the default route with the lowest metric.
func defaultInterface(table string) (name string) {
	lowest := int64(math.MaxInt64)
	for line := range strings.Lines(table) {
		f := strings.Fields(line) // Iface Destination Gateway Flags RefCnt Use Metric Mask
		if len(f) < 8 || f[1] != "00000000" || f[7] != "00000000" {
			continue
		}
		if metric, err := strconv.ParseInt(f[6], 10, 64); err == nil && metric < lowest {
			name, lowest = f[0], metric
		}
	}
	return name
}
