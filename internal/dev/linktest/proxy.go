package linktest

import (
	"context"
	"fmt"
	"net"
	"sync"
)

// A Proxy forwards loopback TCP connections to one target.
type Proxy struct {
	*path
	listener  net.Listener
	accepting sync.WaitGroup
}

// Listen starts a proxy to target on a free loopback port.
func Listen(target string) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start a proxy to %s: %w", target, err)
	}
	p := &Proxy{path: newPath(), listener: listener}
	p.accepting.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.carry(conn, func(ctx context.Context) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "tcp", target)
			})
		}
	})
	return p, nil
}

// Addr is the HOST:PORT to dial in place of the target.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Close stops listening, closes every connection and waits for them.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.accepting.Wait()
	p.stop()
}
