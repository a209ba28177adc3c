// Package crowd bounds the connections of an HTTP server that have no request running: the new,
// the idle, and those that are slow to send their headers. No token's quota covers these.
// Put [Listen] under any TLS, and give the server to [Watch].
package crowd

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// maxWaiting bounds the connections. Past it, the one that has waited longest is closed.
	maxWaiting = 512
	// grace is how long a connection is safe from that, so that a burst of new ones is slowed and not cut.
	grace = 250 * time.Millisecond
	// maxBytes bounds what they have sent, since a header can take fifteen times its length
	// in memory. Past it, the one that has sent most is closed.
	maxBytes = 1 << 20
)

// Listen returns a listener whose waiting connections are bounded.
func Listen(inner net.Listener) net.Listener { return &listener{Listener: inner} }

type listener struct {
	net.Listener

	mu      sync.Mutex
	waiting list.List // of *conn, oldest first
	bytes   int
}

type conn struct {
	net.Conn
	listener *listener

	// These are guarded by the listener's mu.
	place    *list.Element // nil while a request runs, and once it is closed
	received int           // towards its next request
	headers  int           // the size of the running request's
	since    time.Time
	closed   bool
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, listener: l}
	c.wait(0)
	for pause := l.makeRoom(); pause > 0; pause = l.makeRoom() {
		time.Sleep(pause)
	}
	return c, nil
}

// makeRoom closes the connections that are too many. If the next is still in its grace, it says when to try again.
func (l *listener) makeRoom() (pause time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.waiting.Len() > maxWaiting {
		oldest := l.waiting.Front().Value.(*conn)
		if left := grace - time.Since(oldest.since); left > 0 {
			return min(left, grace/10)
		}
		oldest.evictLocked()
	}
	return 0
}

// wait puts the connection at the end of those that wait, with this many bytes in memory already.
func (c *conn) wait(received int) {
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.closed {
		return
	}
	c.leaveLocked()
	c.place = l.waiting.PushBack(c)
	c.since = time.Now()
	c.countLocked(received)
}

func (c *conn) leave() (received int) {
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.headers = c.received
	c.leaveLocked()
	return c.headers
}

func (c *conn) leaveLocked() {
	if c.place != nil {
		c.listener.waiting.Remove(c.place)
		c.listener.bytes -= c.received
		c.place, c.received = nil, 0
	}
}

func (c *conn) evictLocked() {
	c.leaveLocked()
	c.closed = true
	_ = c.Conn.Close()
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.listener.mu.Lock()
	defer c.listener.mu.Unlock()
	c.countLocked(n)
	return n, err
}

func (c *conn) countLocked(received int) {
	if c.place == nil {
		return
	}
	l := c.listener
	c.received += received
	l.bytes += received
	for l.bytes > maxBytes {
		l.largestLocked().evictLocked()
	}
}

func (l *listener) largestLocked() (largest *conn) {
	for e := l.waiting.Front(); e != nil; e = e.Next() {
		c := e.Value.(*conn)
		if largest == nil || c.received > largest.received {
			largest = c
		}
	}
	return largest
}

func (c *conn) Close() error {
	c.listener.mu.Lock()
	c.leaveLocked()
	c.closed = true
	c.listener.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

type connKey struct{}

// Watch exempts the server's connections while their handler runs. It sets ConnState. The server must have
// a Handler and a ConnContext, which goes on getting the inner listener's connections.
func Watch(server *http.Server) {
	handler, connContext := server.Handler, server.ConnContext
	server.ConnContext = func(ctx context.Context, accepted net.Conn) context.Context {
		if c, ok := unwrap(accepted); ok {
			ctx, accepted = context.WithValue(ctx, connKey{}, c), c.Conn
		}
		return connContext(ctx, accepted)
	}
	server.ConnState = func(accepted net.Conn, state http.ConnState) {
		if c, ok := unwrap(accepted); ok && state == http.StateIdle {
			c.wait(0)
		}
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c, ok := r.Context().Value(connKey{}).(*conn); ok {
			received := c.leave()
			defer c.wait(received) // net/http keeps the headers while it waits for the rest of a refused body
		}
		handler.ServeHTTP(w, r)
	})
}

// Rejoin takes back the exemption of a stranger's request, which can otherwise hold its handler by sending or reading slowly.
// It suits only a handler that answers at once.
func Rejoin(r *http.Request) {
	if c, ok := r.Context().Value(connKey{}).(*conn); ok {
		c.listener.mu.Lock()
		headers := c.headers
		c.listener.mu.Unlock()
		c.wait(headers)
	}
}

func unwrap(accepted net.Conn) (*conn, bool) {
	if secure, ok := accepted.(*tls.Conn); ok {
		accepted = secure.NetConn()
	}
	c, ok := accepted.(*conn)
	return c, ok
}
