package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"comstar/internal/platform/cpace"
	"comstar/internal/platform/wakeup"
)

const (
	maxSeats        = 8
	maxSeatsPerHost = 2
	// After freeGuesses, a seat takes the next after firstPause, and each later one after twice as long. That is 22 in a year.
	freeGuesses = 3
	firstPause  = time.Minute

	// The search for hubs slows down after eagerFor.
	eagerSearch, idleSearch, eagerFor = 2 * time.Second, 15 * time.Second, 15 * time.Minute
	// revisit is the least time between two requests to one hub.
	revisit = time.Second
)

var errWrongCode = errors.New("the two ends have different codes")

// An Offer is a terminal's request to be paired by whichever hub is given its code. Use one for as long as the code
// lasts, since it counts the guesses. Its fields must not change once it is used, and it runs one [Offer.Wait] at a time.
type Offer struct {
	Code Code
	Name string // for the hub's list
	// Hubs returns the HOST:PORT of each hub that can be found now. Anyone may be among them.
	Hubs func(context.Context) []string
	// Dial opens a TCP connection; nil uses the network.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)

	mu    sync.Mutex
	seats [maxSeats]seat
}

// A seat is one hub's place. Guesses are counted by seat, so a stranger can neither spend those of a hub that
// is seated, nor get new ones by changing its address or key.
type seat struct {
	address string // empty while it is free
	heard   atomic.Bool
	guesses int
	next    time.Time // of the next guess
}

// guess counts one, or else says how long it is until one is allowed.
func (s *seat) guess() (pause time.Duration) {
	if left := time.Until(s.next); left > 0 {
		return left
	}
	s.guesses++
	if s.guesses >= freeGuesses {
		s.next = time.Now().Add(firstPause << min(s.guesses-freeGuesses, 24))
	}
	return 0
}

// Heard reports whether any hub has the terminal waiting.
func (o *Offer) Heard() bool {
	for i := range o.seats {
		if o.seats[i].heard.Load() {
			return true
		}
	}
	return false
}

// Wait returns once a hub has proved that it was given the code and has paired key, or ctx has ended.
func (o *Offer) Wait(ctx context.Context, key ed25519.PrivateKey) (Pairing, error) {
	config, err := tlsConfig(key)
	if err != nil {
		return Pairing{}, err
	}
	client := &Client{Key: key, Dial: o.Dial}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	paired := make(chan Pairing, maxSeats)
	var visiting sync.WaitGroup
	for began := time.Now(); ctx.Err() == nil; {
		for _, address := range o.Hubs(ctx) {
			s := o.seat(address)
			if s == nil {
				continue
			}
			visiting.Go(func() {
				defer o.free(s)
				if pairing, err := o.stay(ctx, client, config, s); err == nil {
					paired <- pairing
					cancel()
				}
			})
		}
		if time.Since(began) < eagerFor {
			wakeup.Sleep(ctx, eagerSearch)
		} else {
			wakeup.Sleep(ctx, idleSearch)
		}
	}
	visiting.Wait()
	if len(paired) == 0 {
		return Pairing{}, context.Cause(ctx)
	}
	return <-paired, nil
}

// seat gives a hub the free seat with the fewest guesses, or nil if it has one or may have none.
func (o *Offer) seat(address string) (best *seat) {
	o.mu.Lock()
	defer o.mu.Unlock()
	host, _, _ := net.SplitHostPort(address)
	var neighbours []string
	for i := range o.seats {
		s := &o.seats[i]
		other, _, _ := net.SplitHostPort(s.address)
		if s.address == "" && (best == nil || s.guesses < best.guesses) {
			best = s
		} else if other == host {
			neighbours = append(neighbours, s.address)
		}
	}
	if best == nil || len(neighbours) >= maxSeatsPerHost || slices.Contains(neighbours, address) {
		return nil
	}
	best.address = address
	return best
}

func (o *Offer) free(s *seat) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s.address = ""
	s.heard.Store(false)
}

// stay asks one hub again and again, until that pairs the terminal or no longer lets it wait.
func (o *Offer) stay(ctx context.Context, client *Client, config *tls.Config, s *seat) (Pairing, error) {
	for {
		began := time.Now()
		ws, state, err := o.knock(ctx, client, config, s.address)
		if err != nil {
			return Pairing{}, err
		}
		s.heard.Store(true)
		room, err := o.answer(ctx, ws, state, client.Key.Public().(ed25519.PublicKey), s)
		_ = ws.CloseNow()
		if err == nil {
			return Pairing{Room: room, Hub: peerKey(state), Addresses: []string{s.address}}, nil
		}
		wakeup.Sleep(ctx, revisit-time.Since(began))
	}
}

// knock enters the lobby of whoever is at the address.
func (o *Offer) knock(ctx context.Context, c *Client, config *tls.Config, address string) (*websocket.Conn, *tls.ConnectionState, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*stepTimeout)
	defer cancel()
	reached := c.shake(ctx, address, config)
	if reached.err != nil {
		return nil, nil, reached.err
	}
	state := reached.conn.ConnectionState()
	if peerKey(&state) == nil {
		_ = reached.conn.NetConn().Close()
		return nil, nil, ErrImpostor
	}
	web := over(reached.conn)
	web.CheckRedirect = func(*http.Request, []*http.Request) error { return ErrImpostor } // it could lead anywhere
	ws, _, err := websocket.Dial(ctx, "wss://hub"+waitPath, &websocket.DialOptions{       //nolint:bodyclose // Dial closes it
		HTTPClient: web,
		HTTPHeader: http.Header{protocolHeader: {protocol}, tagHeader: {o.Code.tag()}, nameHeader: {hostName.FindString(o.Name)}},
	})
	if err != nil {
		_ = reached.conn.NetConn().Close()
	}
	return ws, &state, err
}

// answer waits for one try at the code. The terminal gives its proof only after the hub's.
func (o *Offer) answer(
	ctx context.Context, ws *websocket.Conn, state *tls.ConnectionState, key ed25519.PublicKey, s *seat,
) (room string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, waitLife+3*stepTimeout)
	defer cancel()
	theirs, err := readStep(ctx, ws)
	if err != nil {
		return "", err
	}
	if pause := s.guess(); pause > 0 {
		return "", errors.Join(errWrongCode, step{Pause: int(pause/time.Second) + 1}.send(ctx, ws))
	}
	exchange, err := o.Code.exchange(cpace.Responder, peerKey(state), key, state)
	if err != nil {
		return "", err
	}
	proofs, err := exchange.Finish(theirs.Share)
	if err != nil {
		return "", err
	}
	theirs, err = step{Share: exchange.Share}.ask(ctx, ws)
	if err != nil || !proofs.Accepts(theirs.Proof) {
		return "", errWrongCode
	}
	s.guesses, s.next = s.guesses-1, time.Time{} // it was no guess
	theirs, err = step{Proof: proofs.Mine}.ask(ctx, ws)
	return theirs.Room, err
}
