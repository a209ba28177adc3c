package tunnel

import (
	"net"
	"sync/atomic"
	"time"
)

// heardConn notes when a byte last arrived. It sits below TLS, so that a slow
// link counts as alive in the middle of a record.
type heardConn struct {
	net.Conn
	opened time.Time
	heard  atomic.Int64 // since opened
}

func newHeardConn(conn net.Conn) *heardConn { return &heardConn{Conn: conn, opened: time.Now()} }

func (c *heardConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.heard.Store(int64(time.Since(c.opened)))
	}
	return n, err
}

func (c *heardConn) silence() time.Duration {
	return time.Since(c.opened) - time.Duration(c.heard.Load())
}

type heardListener struct{ net.Listener }

func (l heardListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newHeardConn(conn), nil
}
