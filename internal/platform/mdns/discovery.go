// Package mdns finds a hub on the local network by mDNS, over IPv4.
// Anyone may answer, so an address is only a place to try the hub's key.
package mdns

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const (
	patience = time.Second
	// afterFirst is how long further answers are awaited, so that a false one cannot hide the hub's.
	afterFirst = 200 * time.Millisecond
	maxFound   = 8
	maxHubs    = 64
	// MaxPacket is the largest that mDNS allows. On Windows, a read into less room fails.
	MaxPacket = 9000
)

// Group is where mDNS questions go.
func Group() *net.UDPAddr { return &net.UDPAddr{IP: net.IPv4(224, 0, 0, 251), Port: 5353} }

// Service is the name that every hub answers to.
func Service() dnsmessage.Name { return dnsmessage.MustNewName("_comstar._tcp.local.") }

// Name is the service instance of the hub with this key.
func Name(hub ed25519.PublicKey) dnsmessage.Name {
	sum := sha256.Sum256(hub)
	return dnsmessage.MustNewName(fmt.Sprintf("%x.%s", sum[:16], Service()))
}

// A Network is one IPv4 address of an interface that can multicast.
type Network struct {
	*net.IPNet
	Interface net.Interface
}

// Networks lists those that are up now, loopback aside.
func Networks() (networks []Network) {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&(net.FlagUp|net.FlagMulticast|net.FlagLoopback|net.FlagPointToPoint) != net.FlagUp|net.FlagMulticast {
			continue
		}
		addresses, _ := i.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil {
				networks = append(networks, Network{network, i})
			}
		}
	}
	return networks
}

// Find asks once on each network, and returns up to 8 HOST:PORT within a second.
// It leaves no port open.
func Find(ctx context.Context, hub ed25519.PublicKey) []string {
	found := askAll(ctx, dnsmessage.Question{Name: Name(hub), Type: dnsmessage.TypeSRV, Class: dnsmessage.ClassINET})
	return found[:min(len(found), maxFound)]
}

// Hubs is Find for any hub, but only on this machine's own subnets. It returns up to 64 from each, in random order.
func Hubs(ctx context.Context) []string {
	found := askAll(ctx, dnsmessage.Question{Name: Service(), Type: dnsmessage.TypePTR, Class: dnsmessage.ClassINET})
	rand.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
	return found
}

func askAll(ctx context.Context, question dnsmessage.Question) []string {
	networks := Networks()
	answers := make([][]string, len(networks))
	var asking sync.WaitGroup
	for i, network := range networks {
		asking.Go(func() { answers[i] = ask(ctx, network, question) })
	}
	asking.Wait()
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(answers...))))
}

func ask(ctx context.Context, network Network, question dnsmessage.Question) (found []string) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: network.IP}) // the source address chooses the interface
	if err != nil {
		return nil
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	query, _ := (&dnsmessage.Message{
		Header:    dnsmessage.Header{ID: uint16(rand.Uint32())},
		Questions: []dnsmessage.Question{question},
	}).Pack()
	if _, err := conn.WriteTo(query, Group()); err != nil {
		return nil
	}
	_ = conn.SetReadDeadline(time.Now().Add(patience - afterFirst))
	for packet := make([]byte, MaxPacket); len(found) < maxHubs; {
		n, err := conn.Read(packet)
		if err != nil {
			break
		}
		address, ok := addressIn(packet[:n], question.Name)
		anyHub := question.Type == dnsmessage.TypePTR
		if !ok || slices.Contains(found, address.String()) || anyHub && !network.Contains(address.Addr().AsSlice()) {
			continue
		}
		found = append(found, address.String())
		if len(found) == 1 && !anyHub {
			_ = conn.SetReadDeadline(time.Now().Add(afterFirst))
		}
	}
	return found
}

// addressIn reads an answer for name, or for an instance of it. It takes no address that would turn the terminal on itself.
func addressIn(packet []byte, name dnsmessage.Name) (_ netip.AddrPort, ok bool) {
	var message dnsmessage.Message
	if message.Unpack(packet) != nil || !message.Response {
		return netip.AddrPort{}, false
	}
	var ip netip.Addr
	var port uint16
	for _, record := range slices.Concat(message.Answers, message.Additionals) {
		switch body := record.Body.(type) {
		case *dnsmessage.SRVResource:
			if strings.HasSuffix("."+strings.ToLower(record.Header.Name.String()), "."+name.String()) {
				port = body.Port
			}
		case *dnsmessage.AResource:
			ip = netip.AddrFrom4(body.A)
		}
	}
	return netip.AddrPortFrom(ip, port), port != 0 && ip.IsGlobalUnicast()
}
