package hub

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// certificateCheck is how often a handshake looks for a renewed certificate.
const certificateCheck = time.Second

// A certificate follows its two files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	checked time.Time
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
	if c.due() {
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

func (c *certificate) due() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.checked) < certificateCheck {
		return false
	}
	c.checked = time.Now()
	return true
}
