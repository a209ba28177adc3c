// Package announce is the hub's half of discovery. It sends no mDNS unasked.
package announce

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/ipv4"
	"golang.org/x/time/rate"

	"comstar/internal/platform/mdns"
)

const (
	// rescan is how soon a new interface or address is noticed.
	rescan = 2 * time.Second
	// Questions past this rate get no answer.
	answersPerSecond = 100
)

// Serve tells neighbours who ask for this hub, or for any, where its tunnel listens, until ctx ends.
func Serve(ctx context.Context, hub ed25519.PublicKey, tunnel *net.TCPAddr) error {
	// A multicast address makes the port shared, with Avahi for one.
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp4", mdns.Group().String())
	if err != nil {
		return fmt.Errorf("listen for mDNS: %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	name, packet := mdns.Name(hub), make([]byte, mdns.MaxPacket)
	pace := rate.NewLimiter(answersPerSecond, answersPerSecond)
	for ctx.Err() == nil {
		networks := mdns.Networks()
		for _, network := range networks {
			_ = ipv4.NewPacketConn(conn).JoinGroup(&network.Interface, mdns.Group()) // fails if already joined
		}
		_ = conn.SetReadDeadline(time.Now().Add(rescan))
		for {
			n, from, err := conn.ReadFrom(packet)
			if ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded) {
				break
			} else if err != nil {
				return fmt.Errorf("read mDNS: %w", err)
			}
			shared := slices.IndexFunc(networks, func(n mdns.Network) bool { return n.Contains(from.(*net.UDPAddr).IP) })
			if shared < 0 {
				continue
			}
			at := *tunnel
			if at.IP.IsUnspecified() {
				at.IP = networks[shared].IP
			}
			if reply := answer(packet[:n], name, at); reply != nil && pace.Allow() {
				_, _ = conn.WriteTo(reply, from)
			}
		}
	}
	return nil
}

// answer is nil unless the packet's first question is for name, or for every hub.
func answer(packet []byte, name dnsmessage.Name, at net.TCPAddr) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(packet)
	if err != nil || header.Response || at.IP.To4() == nil {
		return nil
	}
	question, err := parser.Question()
	asks := func(kind dnsmessage.Type, name dnsmessage.Name) bool {
		return err == nil && question.Type == kind && strings.EqualFold(question.Name.String(), name.String())
	}
	browsing := asks(dnsmessage.TypePTR, mdns.Service())
	if !browsing && !asks(dnsmessage.TypeSRV, name) {
		return nil
	}
	label, _, _ := strings.Cut(name.String(), ".")
	host := dnsmessage.MustNewName(label + ".local.")
	record := func(name dnsmessage.Name, body dnsmessage.ResourceBody) []dnsmessage.Resource {
		return []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: name, Class: dnsmessage.ClassINET, TTL: 10}, Body: body}}
	}
	reply := dnsmessage.Message{
		Header:      dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true},
		Questions:   []dnsmessage.Question{question},
		Answers:     record(name, &dnsmessage.SRVResource{Port: uint16(at.Port), Target: host}),
		Additionals: record(host, &dnsmessage.AResource{A: [4]byte(at.IP.To4())}),
	}
	if browsing {
		reply.Additionals = slices.Concat(reply.Answers, reply.Additionals)
		reply.Answers = record(mdns.Service(), &dnsmessage.PTRResource{PTR: name})
	}
	packed, _ := reply.Pack()
	return packed
}
