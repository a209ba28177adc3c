package tunnel

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// A socket is the connection below TLS. It notes when a byte last arrived, so that a slow
// link counts as alive in the middle of a record, and it joins a message's records into one write.
type socket struct {
	net.Conn
	opened time.Time
	heard  atomic.Int64 // since opened

	writing sync.Mutex
	held    *bytes.Buffer // nil unless corked
}

func newSocket(conn net.Conn) *socket { return &socket{Conn: conn, opened: time.Now()} }

func (c *socket) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.heard.Store(int64(time.Since(c.opened)))
	}
	return n, err
}

func (c *socket) silence() time.Duration {
	return time.Since(c.opened) - time.Duration(c.heard.Load())
}

func (c *socket) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.held != nil {
		return c.held.Write(p)
	}
	return c.Conn.Write(p)
}

// cork holds back what is written, until uncork.
func (c *socket) cork() {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.held = newBuffer()
}

func (c *socket) uncork() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.held.WriteTo(c.Conn)
	release(c.held)
	c.held = nil
	return err
}

type socketListener struct{ net.Listener }

func (l socketListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newSocket(conn), nil
}
