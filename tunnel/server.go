package tunnel

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"
)

// twinProbe is how long a room's present link has to show that it is alive.
const twinProbe = time.Second

// A Roster is the hub's record of tickets and terminals.
type Roster interface {
	// Redeem pairs key with the ticket's room, or returns a *Refusal. It
	// succeeds again for the same key, since its answer may have been lost.
	Redeem(secret []byte, key ed25519.PublicKey) (room string, err error)
	// Room returns the room that key is paired with.
	Room(key ed25519.PublicKey) (room string, paired bool)
	// Serve is given each new link in a goroutine of its own, and must return
	// once the link has ended. It closes the link if key stops being paired.
	Serve(key ed25519.PublicKey, link *Link)
	// Twin reports that a second terminal with this key was turned away.
	Twin(key ed25519.PublicKey, address string)
}

// A Server is the hub's end of the tunnel.
type Server struct {
	Key    ed25519.PrivateKey
	Roster Roster
	Lobby  *Lobby       // nil pairs by ticket only
	Log    *slog.Logger // nil uses the default

	refusals rate.Sometimes
	serving  sync.WaitGroup
	mu       sync.Mutex
	links    map[string]*Link // by key; nil once stopped
}

type rawConnKey struct{}

// Serve accepts terminals until ctx ends, then closes every link and waits for the roster.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	config, err := tlsConfig(s.Key)
	if err != nil {
		return err
	}
	s.links, s.refusals.Interval = map[string]*Link{}, time.Minute
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+pairPath, s.handshake(s.pair))
	mux.HandleFunc("GET "+linkPath, s.handshake(s.link))
	waits, endWaits := context.WithCancel(ctx)
	defer endWaits()
	if s.Lobby != nil {
		mux.HandleFunc("GET "+waitPath, s.handshake(func(w http.ResponseWriter, r *http.Request, key ed25519.PublicKey) error {
			return s.wait(waits, w, r, key)
		}))
	}
	server := &http.Server{
		Handler:        mux,
		ReadTimeout:    stepTimeout,
		WriteTimeout:   stepTimeout,
		MaxHeaderBytes: 1, // net/http allows 4 KiB more, and takes 0 for 1 MiB
		ErrorLog:       slog.NewLogLogger(slog.DiscardHandler, 0),
		ConnState:      newDoor().track,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, rawConnKey{}, conn.(*tls.Conn).NetConn())
		},
	}
	server.SetKeepAlivesEnabled(false)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err = server.Serve(tls.NewListener(socketListener{listener}, config))
	_ = server.Close() // if the listener failed, handshakes are still under way

	s.mu.Lock()
	for _, link := range s.links {
		link.wire.fail(net.ErrClosed)
	}
	s.links = nil
	s.mu.Unlock()
	s.serving.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// handshake agrees on a protocol version, runs step, and sends its refusal if it has one.
func (s *Server) handshake(step func(http.ResponseWriter, *http.Request, ed25519.PublicKey) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		switch key := peerKey(r.TLS); {
		case !slices.Contains(strings.Split(r.Header.Get(protocolHeader), ","), protocol):
			err = ErrProtocol
		case key == nil:
			err = ErrUnpaired
		default:
			w.Header().Set(protocolHeader, protocol)
			err = step(w, r, key)
		}
		if err == nil {
			return
		}
		log := cmp.Or(s.Log, slog.Default())
		refusal, ok := errors.AsType[*Refusal](err)
		if ok {
			s.refusals.Do(func() { log.Warn("refused a terminal", "from", r.RemoteAddr, "why", err) })
		} else {
			log.Error("could not pair a terminal", "from", r.RemoteAddr, "why", err)
			refusal = &Refusal{"hub_error", "the hub could not store the pairing; see its log"}
		}
		w.WriteHeader(http.StatusForbidden)
		_ = json.NewEncoder(w).Encode(refusal)
	}
}

type paired struct {
	Room string `json:"room"`
}

func (s *Server) pair(w http.ResponseWriter, r *http.Request, key ed25519.PublicKey) error {
	secret, err := hex.DecodeString(r.Header.Get(secretHeader))
	if err != nil {
		return ErrTicketUnknown
	}
	room, err := s.Roster.Redeem(secret, key)
	if err != nil {
		return err
	}
	_ = json.NewEncoder(w).Encode(paired{room})
	return nil
}

func (s *Server) link(w http.ResponseWriter, r *http.Request, key ed25519.PublicKey) error {
	if _, ok := s.Roster.Room(key); !ok {
		return ErrUnpaired
	}
	instance := r.Header.Get(instanceHeader)
	s.mu.Lock()
	old := s.links[string(key)]
	s.mu.Unlock()
	if old != nil && old.instance != instance && old.answers(twinProbe) {
		s.Roster.Twin(key, r.RemoteAddr)
		return ErrTwin
	}
	if ws, err := websocket.Accept(thrifty{w}, r, nil); err == nil { // else Accept has answered
		s.adopt(key, instance, ws, r.Context().Value(rawConnKey{}).(*socket))
	}
	return nil
}

// adopt makes the connection its key's one link.
func (s *Server) adopt(key ed25519.PublicKey, instance string, ws *websocket.Conn, raw *socket) {
	link, err := newLink(ws, raw, hubSession)
	if err != nil {
		return
	}
	link.instance = instance
	_ = link.session.GoAway() // the terminal may open no streams

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.links == nil {
		_ = link.Close()
		return
	}
	if old := s.links[string(key)]; old != nil {
		old.wire.fail(errors.New("replaced by a new connection"))
	}
	s.links[string(key)] = link
	s.serving.Go(func() {
		s.Roster.Serve(key, link)
		_ = link.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.links[string(key)] == link {
			delete(s.links, string(key))
		}
	})
}
