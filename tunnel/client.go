package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"comstar/internal/platform/wakeup"

	"github.com/cenkalti/backoff/v5"
	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

// A Pairing is what a terminal keeps to reach its hub again.
type Pairing struct {
	Room      string            `json:"room"`
	Hub       ed25519.PublicKey `json:"hub"`
	Addresses []string          `json:"addresses"`
}

// A Client is a terminal's end of the tunnel. Its fields must not change once it is used.
type Client struct {
	Key ed25519.PrivateKey
	// Dial opens a TCP connection; nil uses the network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Find looks for the hub elsewhere, once its known addresses have failed or
	// been silent for a second. It may be nil, and is not used for a hub on loopback.
	Find func(ctx context.Context, hub ed25519.PublicKey) []string

	found    atomic.Pointer[string] // where Find last led to the hub
	once     sync.Once
	instance string
	config   *tls.Config
	badKey   error
}

// Pair redeems a ticket. If the answer is lost, it may be called again with the same key.
func (c *Client) Pair(ctx context.Context, ticket Ticket) (Pairing, error) {
	conn, err := c.reach(ctx, ticket.Hub, ticket.Addresses)
	if err != nil {
		return Pairing{}, err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://hub"+pairPath, nil)
	if err != nil {
		return Pairing{}, err
	}
	request.Header.Set(protocolHeader, protocol)
	request.Header.Set(secretHeader, hex.EncodeToString(ticket.Secret[:]))
	response, err := over(conn).Do(request)
	if err != nil {
		return Pairing{}, fmt.Errorf("the hub at %s gave no answer (%w); try again with the same ticket", conn.RemoteAddr(),
			errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return Pairing{}, refusalIn(response)
	}
	var answer paired
	if err := json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&answer); err != nil {
		return Pairing{}, fmt.Errorf("read the hub's answer: %w; try again with the same ticket", err)
	}
	return Pairing{Room: answer.Room, Hub: ticket.Hub, Addresses: ticket.Addresses}, nil
}

// Connect makes one attempt at a link, which outlives ctx.
func (c *Client) Connect(ctx context.Context, pairing Pairing) (*Link, error) {
	conn, err := c.reach(ctx, pairing.Hub, pairing.Addresses)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	ws, response, err := websocket.Dial(ctx, "wss://hub"+linkPath, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
		HTTPClient: over(conn),
		HTTPHeader: http.Header{protocolHeader: {protocol}, instanceHeader: {c.instance}},
	})
	if err != nil {
		_ = conn.NetConn().Close()
		if response != nil && response.Body != nil {
			return nil, refusalIn(response)
		}
		return nil, fmt.Errorf("the hub at %s did not finish the handshake: %w", conn.RemoteAddr(), err)
	}
	return newLink(ws, conn.NetConn().(*socket), yamux.Client)
}

// Stay keeps a link up until ctx ends. It calls serve with each link, which must
// return once that link has ended, and down after each loss and each failed attempt.
// It pauses at most 3 s between attempts, less the time that the last one took.
func (c *Client) Stay(ctx context.Context, pairing Pairing, serve func(*Link), down func(error)) {
	pause := &backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, Multiplier: 2, MaxInterval: 2 * time.Second, RandomizationFactor: 0.5,
	}
	for {
		began := time.Now()
		link, err := c.Connect(ctx, pairing)
		if err == nil {
			stop := context.AfterFunc(ctx, func() { _ = link.Close() })
			serve(link)
			stop()
			_ = link.Close()
			err = fmt.Errorf("lost the hub at %s: %w", link.Addr(), context.Cause(link.Context()))
			if time.Since(began) > silenceLimit {
				pause.Reset()
			}
			began = time.Now()
		}
		if ctx.Err() != nil {
			return
		}
		down(err)
		if !wakeup.Sleep(ctx, pause.NextBackOff()-time.Since(began)) {
			return
		}
	}
}

// over returns a client for one request on conn.
func over(conn *tls.Conn) *http.Client {
	return &http.Client{Transport: &http.Transport{
		MaxResponseHeaderBytes: 16 << 10,
		DialTLSContext:         func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}}
}

func refusalIn(response *http.Response) error {
	var refusal Refusal
	if json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&refusal) != nil || refusal.Code == "" {
		return fmt.Errorf("the hub answered %s; see its log", response.Status)
	}
	return &refusal
}
