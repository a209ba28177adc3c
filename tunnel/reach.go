package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/machine"
	"comstar/internal/platform/origin"
)

// headStart is how long one address is tried alone before the next joins in.
const headStart = 150 * time.Millisecond

// findAfter is how long silent addresses are waited for before Find joins in.
const findAfter = time.Second

// An attempt is what came of one address, or else the leads that Find gave.
type attempt struct {
	address string
	leads   []string
	conn    *tls.Conn
	err     error
}

// reach returns a connection to the first address that proves to hold the hub's key.
func (c *Client) reach(ctx context.Context, hub ed25519.PublicKey, addresses []string) (*tls.Conn, error) {
	c.once.Do(func() {
		c.instance = rand.Text()
		c.config, c.badKey = tlsConfig(c.Key)
	})
	if c.badKey != nil {
		return nil, c.badKey
	}
	config := c.config.Clone()
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if key := peerKey(&state); key == nil || !key.Equal(hub) {
			return ErrImpostor
		}
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()

	winner, failures := c.race(ctx, hub, addresses, config)
	switch {
	case winner.conn == nil && errors.Is(ctx.Err(), context.Canceled):
		return nil, context.Cause(ctx)
	case winner.conn == nil:
		return nil, unreachable(failures)
	case slices.Contains(addresses, winner.address):
		c.found.Store(nil)
	default:
		c.found.Store(&winner.address)
	}
	return winner.conn, nil
}

// race tries the addresses in turn, overlapping. The failures are those of the
// stored addresses alone, since a stranger can suggest the others.
func (c *Client) race(ctx context.Context, hub ed25519.PublicKey, stored []string, config *tls.Config) (winner attempt, failures []error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queue := slices.Clone(stored)
	if found := c.found.Load(); found != nil {
		queue = slices.Insert(queue, 0, *found)
	}
	mayFind := c.Find != nil && slices.ContainsFunc(stored, beyondLoopback)
	results, overdue := make(chan attempt), time.Now().Add(findAfter)
	for started, pending := 0, 0; ; {
		var next <-chan time.Time
		switch {
		case winner.conn != nil:
		case started < len(queue):
			go func(address string) { results <- c.shake(ctx, address, config) }(queue[started])
			started, pending, next = started+1, pending+1, time.After(headStart)
		case mayFind && (pending == 0 || !time.Now().Before(overdue)):
			go func() { results <- attempt{leads: c.Find(ctx, hub)} }()
			mayFind, pending = false, pending+1
		case mayFind:
			next = time.After(time.Until(overdue))
		}
		if pending == 0 {
			return winner, failures
		}
		select {
		case <-next:
		case result := <-results:
			pending--
			for _, lead := range result.leads {
				if !slices.Contains(queue, lead) {
					queue = append(queue, lead)
				}
			}
			switch {
			case result.err != nil && slices.Contains(stored, result.address):
				failures = append(failures, result.err)
			case result.conn == nil:
			case winner.conn != nil:
				_ = result.conn.NetConn().Close()
			default:
				winner = result
				cancel()
			}
		}
	}
}

func beyondLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return !origin.Loopback(host)
}

func (c *Client) shake(ctx context.Context, address string, config *tls.Config) attempt {
	dial := c.Dial
	if dial == nil {
		dial = machine.Dialer(0)
	}
	raw, err := dial(ctx, "tcp", address)
	if err == nil {
		conn := tls.Client(newSocket(raw), config)
		err = conn.HandshakeContext(ctx)
		if err == nil {
			return attempt{address: address, conn: conn}
		}
		_ = raw.Close()
	}
	var network *net.OpError
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer in %s", stepTimeout)
	} else if errors.As(err, &network) {
		err = network.Err
	}
	return attempt{address: address, err: fmt.Errorf("%s: %w", address, err)}
}

func unreachable(failures []error) error {
	causes := make([]string, len(failures))
	for i, err := range failures {
		if errors.Is(err, ErrImpostor) {
			return err
		}
		causes[i] = err.Error()
	}
	slices.Sort(causes) // the same fault reads the same each time
	return hint.Add(fmt.Errorf("cannot reach the hub (%s)", strings.Join(causes, ", ")),
		"check that `comstar serve` is running and its tunnel port is open")
}
