package tunnel

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"comstar/internal/platform/cpace"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/wakeup"
)

const (
	maxWaiting        = 64
	maxWaitingPerHost = 4
	// arrival is how long an approval waits for a terminal that is between two requests, or has yet to find this hub.
	arrival = 5 * time.Second
)

var (
	errLobbyFull = &Refusal{"busy", "too many terminals wait at this hub; approve some, or pair with a ticket from `comstar invite ROOM`"}
	// ErrNoSuchCode means that no waiting terminal proved to have the code.
	ErrNoSuchCode = hint.New("no waiting terminal has this code",
		"check the digits; if `comstar waiting` does not list the terminal, it cannot find this hub, so use `comstar invite ROOM`")

	hostName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,63}$`)
)

// A Lobby is where terminals wait for a person to approve their codes. Its zero value is ready to use.
type Lobby struct {
	mu      sync.Mutex
	guests  []*guest
	arrived wakeup.Signal
}

// A Waiting terminal has proved nothing yet, so its name is only its own claim.
type Waiting struct {
	Name    string `json:"name"`
	Address string `json:"address"` // with no port
}

type guest struct {
	Waiting
	key, hub ed25519.PublicKey
	tag      string
	tls      *tls.ConnectionState
	ws       *websocket.Conn
	claimed  chan struct{} // closed once an approval has taken it out of the lobby
	answer   chan step     // to the hub's share; closed if there is none
}

// Waiting lists the terminals, by address.
func (l *Lobby) Waiting() []Waiting {
	l.mu.Lock()
	defer l.mu.Unlock()
	list := []Waiting{}
	for _, g := range l.guests {
		list = append(list, g.Waiting)
	}
	slices.SortFunc(list, func(a, b Waiting) int { return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Name, b.Name)) })
	return list
}

// wait keeps a terminal in the lobby until it is claimed, leaves, or has waited for waitLife.
func (s *Server) wait(ctx context.Context, w http.ResponseWriter, r *http.Request, key ed25519.PublicKey) error {
	g := &guest{
		key: key, hub: s.Key.Public().(ed25519.PublicKey), tag: r.Header.Get(tagHeader), tls: r.TLS,
		claimed: make(chan struct{}), answer: make(chan step, 1),
	}
	g.Name = hostName.FindString(r.Header.Get(nameHeader))
	g.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	if err := s.Lobby.enter(g, nil); err != nil {
		return err
	}
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil //nolint:nilerr // Accept has answered
	}
	if s.Lobby.enter(g, ws) == nil {
		g.listen(ctx, s.Lobby)
	}
	if s.Lobby.leave(g) {
		_ = ws.CloseNow()
	}
	return nil
}

// listen reads the terminal's first step, which is also how its leaving is noticed.
func (g *guest) listen(ctx context.Context, l *Lobby) {
	defer close(g.answer)
	expiry := time.AfterFunc(waitLife, func() {
		if l.leave(g) {
			_ = g.ws.CloseNow()
		}
	})
	defer expiry.Stop()
	if answer, err := readStep(ctx, g.ws); err == nil {
		g.answer <- answer
	}
}

// enter checks that there is room, and with a connection, takes it.
func (l *Lobby) enter(g *guest, ws *websocket.Conn) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	neighbours := 0
	for _, other := range l.guests {
		if other.Address == g.Address {
			neighbours++
		}
	}
	if len(l.guests) >= maxWaiting || neighbours >= maxWaitingPerHost {
		return errLobbyFull
	}
	if ws != nil {
		g.ws, l.guests = ws, append(l.guests, g)
		l.arrived.Raise()
	}
	return nil
}

// leave returns false if an approval has claimed the guest, and with it the connection.
func (l *Lobby) leave(g *guest) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.guests = slices.DeleteFunc(l.guests, func(other *guest) bool { return other == g })
	return !wakeup.Closed(g.claimed)
}

// claim takes out the guests with this tag, once there are any.
func (l *Lobby) claim(ctx context.Context, tag string) (claimed []*guest) {
	ctx, cancel := context.WithTimeout(ctx, arrival)
	defer cancel()
	for ctx.Err() == nil {
		arrived := l.arrived.Next()
		l.mu.Lock()
		l.guests = slices.DeleteFunc(l.guests, func(g *guest) bool {
			if g.tag == tag {
				close(g.claimed)
				claimed = append(claimed, g)
			}
			return g.tag == tag
		})
		l.mu.Unlock()
		if claimed != nil {
			break
		}
		select {
		case <-arrived:
		case <-ctx.Done():
		}
	}
	return claimed
}

// Approve finds the waiting terminal that proves to have the code, calls store with its key, and tells it its room.
// Store is called at most once. Each other terminal with the same tag gets one guess at the code.
func (l *Lobby) Approve(ctx context.Context, code Code, room string, store func(ed25519.PublicKey) error) (Waiting, error) {
	guests := l.claim(ctx, code.tag())
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	var checking sync.WaitGroup
	defer checking.Wait()
	defer cancel()
	type verdict struct {
		*guest
		err error
	}
	verdicts := make(chan verdict, len(guests))
	for _, g := range guests { // all at once, so that a silent one holds up nobody
		defer g.ws.CloseNow() //nolint:errcheck // it is done with
		checking.Go(func() { verdicts <- verdict{g, g.prove(ctx, code)} })
	}
	failure := ErrNoSuchCode
	for range guests {
		v := <-verdicts
		if v.err == nil {
			return v.Waiting, v.admit(ctx, room, store)
		}
		if _, paused := errors.AsType[hint.Hinter](v.err); paused {
			failure = v.err
		}
	}
	return Waiting{}, failure
}

// prove returns nil once each end has shown the other that it has the code.
func (g *guest) prove(ctx context.Context, code Code) error {
	exchange, err := code.exchange(cpace.Initiator, g.hub, g.key, g.tls)
	if err != nil {
		return err
	}
	if err := (step{Share: exchange.Share}).send(ctx, g.ws); err != nil {
		return err
	}
	var answer step
	select {
	case answer = <-g.answer:
	case <-ctx.Done():
	}
	if answer.Pause > 0 {
		return hint.Add(fmt.Errorf("the terminal at %s has been given too many wrong codes", g.Address),
			"switch it off and on, or try again in %s", time.Duration(min(answer.Pause, 1e9))*time.Second)
	}
	proofs, err := exchange.Finish(answer.Share)
	if err != nil {
		return err
	}
	answer, err = step{Proof: proofs.Mine}.ask(ctx, g.ws)
	if err == nil && !proofs.Accepts(answer.Proof) {
		return errWrongCode
	}
	return err
}

func (g *guest) admit(ctx context.Context, room string, store func(ed25519.PublicKey) error) error {
	if err := store(g.key); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepTimeout) // it is paired now, so it must be told
	defer cancel()
	if err := (step{Room: room}).send(ctx, g.ws); err != nil {
		return hint.Add(fmt.Errorf("tell the terminal its room: %w", err), "if it still shows its code, approve it again")
	}
	return nil
}
