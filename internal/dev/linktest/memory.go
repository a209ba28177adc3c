package linktest

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
)

// A Memory network has at most one listener and no sockets, so it runs in fake time.
type Memory struct {
	*path
	listener atomic.Pointer[memoryListener]
}

// NewMemory returns a network on which nothing listens yet.
func NewMemory() *Memory { return &Memory{path: newPath()} }

// Listen returns the listener that Dial reaches from now on.
func (m *Memory) Listen() net.Listener {
	l := &memoryListener{arrivals: make(chan net.Conn), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() {
		m.listener.CompareAndSwap(l, nil)
		close(l.closed)
	})
	m.listener.Store(l)
	return l
}

// Dial connects to the listener, whatever the address, and is refused if there is none.
func (m *Memory) Dial(context.Context, string, string) (net.Conn, error) {
	l := m.listener.Load()
	if l == nil {
		return nil, syscall.ECONNREFUSED
	}
	client, near := net.Pipe()
	m.carry(near, func(ctx context.Context) (net.Conn, error) {
		far, server := net.Pipe()
		select {
		case l.arrivals <- server:
			return far, nil
		case <-l.closed:
			return nil, net.ErrClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	return client, nil
}

// Close closes every connection and waits for them.
func (m *Memory) Close() { m.stop() }

type memoryListener struct {
	arrivals chan net.Conn
	closed   chan struct{}
	close    func()
}

func (l *memoryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *memoryListener) Close() error {
	l.close()
	return nil
}

func (l *memoryListener) Addr() net.Addr { return &net.UnixAddr{Net: "memory", Name: "memory"} }
