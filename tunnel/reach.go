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
)

// headStart is how long one address is tried alone before the next joins in.
const headStart = 150 * time.Millisecond

type attempt struct {
	conn *tls.Conn
	err  error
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

	var winner *tls.Conn
	var failures []error
	results := make(chan attempt)
	for started, ended := 0, 0; ended < started || (winner == nil && started < len(addresses)); {
		var next <-chan time.Time
		if winner == nil && started < len(addresses) {
			go func(address string) { results <- c.shake(ctx, address, config) }(addresses[started])
			started++
			next = time.After(headStart)
		}
		select {
		case <-next:
		case result := <-results:
			ended++
			switch {
			case result.err != nil:
				failures = append(failures, result.err)
			case winner != nil:
				_ = result.conn.NetConn().Close()
			default:
				winner = result.conn
				cancel()
			}
		}
	}
	if winner == nil {
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, context.Cause(ctx)
		}
		return nil, unreachable(failures)
	}
	return winner, nil
}

func (c *Client) shake(ctx context.Context, address string, config *tls.Config) attempt {
	dial := c.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	raw, err := dial(ctx, "tcp", address)
	if err == nil {
		conn := tls.Client(newHeardConn(raw), config)
		if err = conn.HandshakeContext(ctx); err == nil {
			return attempt{conn: conn}
		}
		_ = raw.Close()
	}
	var network *net.OpError
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer in %s", stepTimeout)
	} else if errors.As(err, &network) {
		err = network.Err
	}
	return attempt{err: fmt.Errorf("%s: %w", address, err)}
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
	return fmt.Errorf("cannot reach the hub (%s); check that `comstar serve` is running and its tunnel port is open", strings.Join(causes, ", "))
}
