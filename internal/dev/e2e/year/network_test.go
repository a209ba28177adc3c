//go:build year

package year

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const tunnelPort = ":7443"

// A host is a computer as the network sees it. The network's lock guards it.
type host struct {
	address netip.Addr
	off     bool
	outage  bool // what it sends and is sent waits, as TCP would have it
}

// A network is in memory, and has no delay. Each port belongs to one host. Only the tunnel leaves its host.
type network struct {
	mu        sync.Mutex
	hub       *host
	leased    int
	owners    map[string]*host // by port, or by the path of a socket
	listeners map[string]*listener
	conns     map[*conn]bool
}

// hostKey is in the context of a terminal's dials.
type hostKey struct{}

func newNetwork() *network {
	return &network{owners: map[string]*host{}, listeners: map[string]*listener{}, conns: map[*conn]bool{}}
}

func portOf(address string) string { return address[max(0, strings.LastIndex(address, ":")):] }

// change alters a host, and lets its connections see that.
func (n *network) change(edit func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	edit()
	for c := range n.conns {
		c.changed.Broadcast()
	}
}

// lease gives a host a new address. Connections from and to the old one go silent.
func (n *network) lease(h *host) {
	n.change(func() {
		n.leased++
		h.address = netip.AddrFrom4([4]byte{192, 0, 2, byte(1 + n.leased%250)})
		for c := range n.conns {
			c.dead = c.dead || c.from != c.to && (c.from == h || c.to == h)
		}
	})
}

// power silences a host's connections for good as it goes off.
func (n *network) power(h *host, on bool) {
	n.change(func() {
		h.off = !on
		for c := range n.conns {
			c.dead = c.dead || !on && (c.from == h || c.to == h)
		}
	})
}

func (n *network) isOff(h *host) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return h.off
}

func passable(from, to *host) bool {
	return !from.off && !to.off && (from == to || !from.outage && !to.outage)
}

// find stands in for mDNS.
func (n *network) find(ctx context.Context, _ ed25519.PublicKey) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !passable(ctx.Value(hostKey{}).(*host), n.hub) || n.listeners[tunnelPort] == nil {
		return nil
	}
	return []string{n.hub.address.String() + tunnelPort}
}

func (n *network) dial(_ *net.Dialer, ctx context.Context, kind, address string) (net.Conn, error) { //nolint:revive // as machine.Dial
	n.mu.Lock()
	defer n.mu.Unlock()
	port := portOf(address)
	to, l := n.owners[port], n.listeners[port]
	if to == nil {
		panic("nobody has the address " + address)
	}
	from := to
	if port == tunnelPort {
		from = ctx.Value(hostKey{}).(*host)
	}
	switch {
	case !passable(from, to), from != to && address != to.address.String()+port:
		return nil, &net.OpError{Op: "dial", Net: kind, Err: syscall.EHOSTUNREACH}
	case l == nil:
		return nil, &net.OpError{Op: "dial", Net: kind, Err: syscall.ECONNREFUSED}
	}
	client, server := n.newConn(from, to), n.newConn(to, from)
	client.peer, server.peer = server, client
	l.waiting = append(l.waiting, server)
	l.changed.Broadcast()
	return client, nil
}

func (n *network) listen(_, address string) (net.Listener, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	l := &listener{network: n, port: portOf(address), changed: sync.NewCond(&n.mu)}
	if n.listeners[l.port] != nil {
		return nil, fmt.Errorf("%s: %w", address, syscall.EADDRINUSE)
	}
	bound, _ := netip.ParseAddrPort(address)
	l.address, n.listeners[l.port] = net.TCPAddrFromAddrPort(bound), l
	return l, nil
}

// close ends the listeners that are left, which are the feeders'.
func (n *network) close() {
	for _, l := range n.listeners {
		_ = l.Close()
	}
}

type listener struct {
	network *network
	port    string
	address net.Addr
	changed *sync.Cond
	waiting []*conn
	closed  bool
}

func (l *listener) Addr() net.Addr { return l.address }

func (l *listener) Accept() (net.Conn, error) {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	for len(l.waiting) == 0 && !l.closed {
		l.changed.Wait()
	}
	if l.closed {
		return nil, net.ErrClosed
	}
	c := l.waiting[0]
	l.waiting = l.waiting[1:]
	return c, nil
}

func (l *listener) Close() error {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	if !l.closed {
		delete(l.network.listeners, l.port)
	}
	for _, c := range l.waiting {
		c.closeLocked()
	}
	l.closed = true
	l.changed.Broadcast()
	return nil
}

// A conn is one end of a connection. Writing never blocks.
type conn struct {
	network       *network
	from, to      *host
	local, remote net.Addr
	peer          *conn
	changed       *sync.Cond
	unread        []byte
	closed, dead  bool
	deadline      time.Time
	alarm         *time.Timer
}

func (n *network) newConn(from, to *host) *conn {
	c := &conn{network: n, from: from, to: to, changed: sync.NewCond(&n.mu)}
	c.local, c.remote = &net.TCPAddr{IP: from.address.AsSlice(), Port: 1}, &net.TCPAddr{IP: to.address.AsSlice(), Port: 1}
	c.alarm = time.AfterFunc(day, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		c.changed.Broadcast()
	})
	n.conns[c] = true
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	for {
		switch {
		case c.closed:
			return 0, net.ErrClosed
		case !c.deadline.IsZero() && time.Until(c.deadline) <= 0:
			return 0, os.ErrDeadlineExceeded
		case c.dead || !passable(c.from, c.to):
		case len(c.unread) > 0:
			n := copy(p, c.unread)
			c.unread = c.unread[:copy(c.unread, c.unread[n:])]
			return n, nil
		case c.peer.closed:
			return 0, io.EOF
		}
		c.changed.Wait()
	}
}

func (c *conn) Write(p []byte) (int, error) {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	if c.closed {
		return 0, net.ErrClosed
	}
	c.peer.unread = append(c.peer.unread, p...)
	c.peer.changed.Broadcast()
	return len(p), nil
}

func (c *conn) Close() error {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	c.closeLocked()
	return nil
}

func (c *conn) closeLocked() {
	c.closed = true
	c.alarm.Stop()
	delete(c.network.conns, c)
	c.changed.Broadcast()
	c.peer.changed.Broadcast()
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	c.deadline = t
	if t.IsZero() || c.closed {
		c.alarm.Stop()
	} else {
		c.alarm.Reset(time.Until(t))
	}
	return nil
}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr              { return c.local }
func (c *conn) RemoteAddr() net.Addr             { return c.remote }
