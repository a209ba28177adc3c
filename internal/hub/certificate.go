package hub

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"

	"golang.org/x/time/rate"
)

// A certificate follows its two files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger
	checks            *rate.Limiter // one handshake a second looks for a renewal

	mu      sync.Mutex
	current *tls.Certificate
	problem string // already logged
}

// load keeps the present certificate if the files are no pair, as between a renewal's two writes.
func (c *certificate) load() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("load %s and %s: %w; --tls-cert and --tls-key take PEM files", c.certFile, c.keyFile, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && !pair.Leaf.Equal(c.current.Leaf) {
		c.log.Info("serving a renewed certificate", "expires", pair.Leaf.NotAfter)
	}
	c.current, c.problem = &pair, ""
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	var err error
	if c.checks.Allow() {
		err = c.load()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && err.Error() != c.problem {
		c.problem = err.Error()
		c.log.Warn("still serving the old certificate", "why", err)
	}
	return c.current, nil
}
