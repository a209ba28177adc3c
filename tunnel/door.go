package tunnel

import (
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// Limits on connections that are still in their handshake.
const (
	maxStrangers        = 2048
	maxStrangersPerHost = 256
)

// door hangs up on a flood of connections before any cryptography is spent on it.
type door struct {
	mu      sync.Mutex
	waiting map[net.Conn]string
	perHost map[string]int
}

func newDoor() *door { return &door{waiting: map[net.Conn]string{}, perHost: map[string]int{}} }

func (d *door) track(conn net.Conn, state http.ConnState) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch state {
	case http.StateNew:
		host, _, _ := net.SplitHostPort(conn.RemoteAddr().String())
		if len(d.waiting) >= maxStrangers || d.perHost[host] >= maxStrangersPerHost {
			_ = conn.(*tls.Conn).NetConn().Close()
			return
		}
		d.waiting[conn] = host
		d.perHost[host]++
	case http.StateHijacked, http.StateClosed:
		if host, ok := d.waiting[conn]; ok {
			delete(d.waiting, conn)
			d.perHost[host]--
			if d.perHost[host] == 0 {
				delete(d.perHost, host)
			}
		}
	}
}
