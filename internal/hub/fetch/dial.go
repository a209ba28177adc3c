package fetch

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"syscall"

	"comstar/internal/platform/hint"
)

// dial checks each address after the name is resolved and before the first packet, so that a name cannot change in between.
func (c *Client) dial(ctx context.Context, scheme, hostPort string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	local, err := localNetworks()
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: AnswerTime, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		if kind := inside(to.Addr(), local); kind != "" && !c.allowed().allow(host, to) {
			return hint.Add(fmt.Errorf("%w: it is %s", ErrRefused, kind),
				"the hub's owner can list %.100q under fetch.allow in agent.yaml", hostPort)
		}
		return nil
	}}
	connect := dialer.DialContext
	if scheme == "https" {
		connect = (&tls.Dialer{NetDialer: &dialer, Config: &tls.Config{RootCAs: c.Roots}}).DialContext
	}
	conn, err := connect(ctx, "tcp", hostPort)
	if err != nil {
		return nil, err
	}
	return &icyConn{Conn: conn}, nil
}

func localNetworks() (networks []netip.Prefix, _ error) {
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return nil, fmt.Errorf("list the hub's own networks: %w", err)
	}
	for _, address := range addresses {
		network, err := netip.ParsePrefix(address.String())
		if err != nil {
			continue
		}
		if network.Addr().Is6() { // DHCPv6 gives a /128 on a link that is a /64
			network = netip.PrefixFrom(network.Addr(), min(network.Bits(), 64))
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}

// An icyConn reads SHOUTcast's status line, "ICY 200 OK", as HTTP/1.0's.
type icyConn struct {
	net.Conn
	answer io.Reader
}

func (c *icyConn) Read(p []byte) (int, error) {
	if c.answer == nil {
		buffered := bufio.NewReaderSize(c.Conn, 16)
		c.answer = buffered
		if start, _ := buffered.Peek(4); string(start) == "ICY " {
			_, _ = buffered.Discard(4)
			c.answer = io.MultiReader(strings.NewReader("HTTP/1.0 "), buffered)
		}
	}
	return c.answer.Read(p)
}
