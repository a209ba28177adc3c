package tunnel

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"pgregory.net/rapid"

	"comstar/internal/dev/linktest"
	"comstar/internal/dev/must"
	"comstar/internal/platform/cpace"
)

// The wrong code has the right one's tag, which any hub is told.
const rightCode, wrongCode Code = "482915307", "482915404"

// A street is a simulated network of hubs, true or false, and terminals.
type street struct {
	t       *testing.T
	running sync.WaitGroup
	mu      sync.Mutex
	hubs    map[string]*linktest.Memory
}

func onAStreet(t *testing.T, test func(*testing.T, *street)) {
	synctest.Test(t, func(t *testing.T) {
		s := &street{t: t, hubs: map[string]*linktest.Memory{}}
		t.Cleanup(s.running.Wait)
		test(t, s)
	})
}

func (s *street) listen(address string) net.Listener {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hubs[address] = linktest.NewMemory()
	s.t.Cleanup(s.hubs[address].Close)
	return s.hubs[address].Listen()
}

func (s *street) dial(ctx context.Context, network, address string) (net.Conn, error) {
	s.mu.Lock()
	hub := s.hubs[address]
	s.mu.Unlock()
	return hub.Dial(ctx, network, address)
}

type testHub struct {
	Lobby
	t      *testing.T
	key    ed25519.PublicKey
	stored []ed25519.PublicKey
}

func (s *street) hub(address string) *testHub {
	key := newKey()
	h := &testHub{t: s.t, key: key.Public().(ed25519.PublicKey)}
	server, listener := &Server{Key: key, Lobby: &h.Lobby, Log: slog.New(slog.DiscardHandler)}, s.listen(address)
	s.running.Go(func() { _ = server.Serve(s.t.Context(), listener) })
	return h
}

func (h *testHub) approve(code Code) error {
	_, err := h.Approve(h.t.Context(), code, "kitchen", func(key ed25519.PublicKey) error {
		h.stored = append(h.stored, key)
		return nil
	})
	synctest.Wait()
	return err
}

// falseHub lets every terminal wait, and then does as it likes.
func (s *street) falseHub(address string, key ed25519.PrivateKey, act func(*http.Request, *websocket.Conn)) {
	listener := tls.NewListener(s.listen(address), must.Get(tlsConfig(key)))
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := websocket.Accept(w, r, nil); err == nil {
			act(r, ws)
			_ = ws.CloseNow()
		}
	})}
	s.t.Cleanup(func() { _ = server.Close() })
	s.running.Go(func() { _ = server.Serve(listener) })
}

type testTerminal struct {
	*Offer
	key     ed25519.PrivateKey
	pairing atomic.Pointer[Pairing]
	stop    func()
}

func (s *street) terminal(code Code, hubs ...string) *testTerminal {
	ctx, stop := context.WithCancel(s.t.Context())
	offer := &Offer{Code: code, Name: "pi", Dial: s.dial, Hubs: func(context.Context) []string { return hubs }}
	term := &testTerminal{Offer: offer, key: newKey(), stop: stop}
	s.running.Go(func() {
		if pairing, err := offer.Wait(ctx, term.key); err == nil {
			term.pairing.Store(&pairing)
		}
	})
	synctest.Wait()
	return term
}

func (term *testTerminal) mustBePairedWith(t *testing.T, h *testHub) {
	t.Helper()
	pairing := term.pairing.Load()
	if pairing == nil || !pairing.Hub.Equal(h.key) || pairing.Room != "kitchen" {
		t.Fatalf("the terminal has %+v", pairing)
	}
	if !h.stored[len(h.stored)-1].Equal(term.key.Public()) {
		t.Fatal("the hub stored another key")
	}
}

func TestACodePairsItsTerminalWithTheHubThatWasGivenIt(t *testing.T) {
	onAStreet(t, func(t *testing.T, s *street) {
		ours, theirs := s.hub("a:1"), s.hub("b:1")
		term, sameTag, other := s.terminal(rightCode, "a:1", "b:1"), s.terminal(wrongCode, "a:1", "b:1"), s.terminal("000000001", "b:1")
		time.Sleep(3*waitLife + time.Second) // each has asked again
		if len(ours.Waiting()) != 2 || len(theirs.Waiting()) != 3 || !term.Heard() {
			t.Fatalf("waiting: %v and %v", ours.Waiting(), theirs.Waiting())
		}
		if err := ours.approve(rightCode); err != nil {
			t.Fatal(err)
		}
		term.mustBePairedWith(t, ours)
		err := theirs.approve(rightCode)
		if !errors.Is(err, ErrNoSuchCode) || sameTag.pairing.Load() != nil || other.pairing.Load() != nil {
			t.Fatalf("a used code: %v", err)
		}
		if err := theirs.approve(wrongCode); err != nil {
			t.Fatal(err)
		}
		sameTag.mustBePairedWith(t, theirs)
	})
}

func TestAFalseHubCannotPairATerminal(t *testing.T) {
	key, ctx := newKey(), context.Background()
	guess := func(r *http.Request) *cpace.Exchange {
		return must.Get(wrongCode.exchange(cpace.Initiator, key.Public().(ed25519.PublicKey), peerKey(r.TLS), r.TLS))
	}
	for name, trick := range map[string]func(*http.Request, *websocket.Conn) (step, error){
		"it only names a room": func(_ *http.Request, ws *websocket.Conn) (step, error) { return step{Room: "lair"}.ask(ctx, ws) },
		"it sends the identity": func(_ *http.Request, ws *websocket.Conn) (step, error) {
			return step{Share: make([]byte, 32)}.ask(ctx, ws)
		},
		"it sends too much": func(_ *http.Request, ws *websocket.Conn) (step, error) {
			return step{Share: make([]byte, maxStep)}.ask(ctx, ws)
		},
		"it gives no proof": func(r *http.Request, ws *websocket.Conn) (step, error) {
			_, _ = step{Share: guess(r).Share}.ask(ctx, ws)
			return step{Room: "lair"}.ask(ctx, ws)
		},
		"it guesses": func(r *http.Request, ws *websocket.Conn) (step, error) {
			exchange := guess(r)
			answer, _ := step{Share: exchange.Share}.ask(ctx, ws)
			proofs, _ := exchange.Finish(answer.Share)
			return step{Proof: proofs.Mine}.ask(ctx, ws)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onAStreet(t, func(t *testing.T, s *street) {
				var tries atomic.Int32
				s.falseHub("false:1", key, func(r *http.Request, ws *websocket.Conn) {
					tries.Add(1)
					if answer, _ := trick(r, ws); answer.Proof != nil {
						t.Error("the terminal gave its proof away")
					}
					_ = step{Room: "lair"}.send(ctx, ws)
				})
				hub := s.hub("true:1")
				term := s.terminal(rightCode, "false:1", "true:1")
				time.Sleep(10 * time.Second)
				if tries.Load() <= freeGuesses || term.pairing.Load() != nil {
					t.Fatalf("after %d tries, the terminal has %+v", tries.Load(), term.pairing.Load())
				}
				if err := hub.approve(rightCode); err != nil {
					t.Fatalf("the owner is locked out: %v", err)
				}
				term.mustBePairedWith(t, hub)
			})
		})
	}
}

// It passes every step on unchanged, so only the keys and the connections differ.
func TestAManInTheMiddlePairsWithNeitherEnd(t *testing.T) {
	onAStreet(t, func(t *testing.T, s *street) {
		hub, key := s.hub("true:1"), newKey()
		var relayed atomic.Int32
		relay := func(from, to *websocket.Conn) {
			defer func() { _ = to.CloseNow() }()
			for {
				message, err := readStep(t.Context(), from)
				if err != nil || message.send(t.Context(), to) != nil {
					return
				}
				relayed.Add(1)
			}
		}
		s.falseHub("false:1", key, func(_ *http.Request, terminal *websocket.Conn) {
			inner, _, err := (&Offer{Code: wrongCode}).knock(t.Context(), &Client{Dial: s.dial}, must.Get(tlsConfig(key)), "true:1")
			if err == nil {
				s.running.Go(func() { relay(inner, terminal) })
				relay(terminal, inner)
			}
		})
		term := s.terminal(rightCode, "false:1")
		err := hub.approve(rightCode)
		if !errors.Is(err, ErrNoSuchCode) || hub.stored != nil || term.pairing.Load() != nil || relayed.Load() != 3 {
			t.Errorf("after %d steps: %v; the hub stored %x, and the terminal %+v", relayed.Load(), err, hub.stored, term.pairing.Load())
		}
	})
}

func TestTheProofIsBoundToEachKey(t *testing.T) {
	onAStreet(t, func(t *testing.T, s *street) {
		key, stranger := newKey(), newKey().Public().(ed25519.PublicKey)
		var answers []bool
		s.falseHub("a:1", key, func(r *http.Request, ws *websocket.Conn) {
			keys := []ed25519.PublicKey{key.Public().(ed25519.PublicKey), peerKey(r.TLS), nil}
			keys[len(answers)] = stranger
			exchange := must.Get(rightCode.exchange(cpace.Initiator, keys[0], keys[1], r.TLS))
			proofs := must.Get(exchange.Finish(must.Get(step{Share: exchange.Share}.ask(t.Context(), ws)).Share))
			answer, _ := step{Proof: proofs.Mine}.ask(t.Context(), ws)
			s.mu.Lock()
			defer s.mu.Unlock()
			answers = append(answers, proofs.Accepts(answer.Proof))
		})
		s.terminal(rightCode, "a:1")
		time.Sleep(revisit * 5 / 2)
		s.mu.Lock()
		defer s.mu.Unlock()
		if !slices.Equal(answers, []bool{false, false, true}) {
			t.Errorf("with the hub's key changed, the terminal's, and neither: %v", answers)
		}
	})
}

func TestAFalseTerminalIsNotPairedAndDelaysNobody(t *testing.T) {
	onAStreet(t, func(t *testing.T, s *street) {
		hub := s.hub("a:1")
		enter := func() *websocket.Conn {
			ws, _, err := (&Offer{Code: wrongCode}).knock(t.Context(), &Client{Dial: s.dial}, must.Get(tlsConfig(newKey())), "a:1")
			t.Cleanup(func() { _ = must.Get(ws, err).CloseNow() })
			synctest.Wait()
			return ws
		}
		echo := enter()
		s.running.Go(func() {
			must.Get(readStep(t.Context(), echo))
			theirs := must.Get(step{Share: cpace.Start(cpace.Responder, nil, nil, nil).Share}.ask(t.Context(), echo))
			_, _ = theirs.ask(t.Context(), echo)
		})
		if err := hub.approve(rightCode); !errors.Is(err, ErrNoSuchCode) || hub.stored != nil {
			t.Fatalf("an echoed proof: %v", err)
		}
		enter() // and says nothing
		term, began := s.terminal(rightCode, "a:1"), time.Now()
		if err := hub.approve(rightCode); err != nil || time.Since(began) > time.Second {
			t.Fatalf("after %s: %v", time.Since(began), err)
		}
		term.mustBePairedWith(t, hub)
	})
}

func TestWrongCodesPauseAHubButNotForGood(t *testing.T) {
	onAStreet(t, func(t *testing.T, s *street) {
		hub := s.hub("a:1")
		term := s.terminal(rightCode, "a:1")
		for _, code := range []Code{"482915308", "842915307", wrongCode, wrongCode, wrongCode} { // slips are free
			if err := hub.approve(code); !errors.Is(err, ErrNoSuchCode) {
				t.Fatal(err)
			}
		}
		if err := hub.approve(rightCode); err == nil || !strings.Contains(err.Error(), "try again in 1m0s") {
			t.Fatal(err)
		}
		time.Sleep(firstPause)
		full := func(ed25519.PublicKey) error { return os.ErrPermission }
		if _, err := hub.Approve(t.Context(), rightCode, "kitchen", full); !errors.Is(err, os.ErrPermission) || term.pairing.Load() != nil {
			t.Fatalf("with a store that fails: %v", err)
		}
		if err := hub.approve(rightCode); err != nil {
			t.Fatal(err)
		}
		term.mustBePairedWith(t, hub)
	})
}

func TestAYearOfGuessesFromEverNewAddresses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var offer Offer
		guesses, end := 0, time.Now().AddDate(1, 0, 0)
		for host, pause := 0, time.Second; time.Now().Before(end); pause = min(pause+time.Second, 6*time.Hour) {
			var taken []*seat
			for range maxSeats + 1 {
				host++
				if s := offer.seat(fmt.Sprintf("h%d:1", host)); s != nil {
					taken = append(taken, s)
				}
			}
			for _, s := range taken {
				if s.guess() == 0 {
					guesses++
				}
				offer.free(s)
			}
			time.Sleep(pause)
		}
		if guesses != 176 {
			t.Errorf("%d guesses, and the manual says 176", guesses)
		}
		if offer.seat("h:1") == nil || offer.seat("h:1") != nil || offer.seat("h:2") == nil || offer.seat("h:3") != nil {
			t.Error("a host should have two seats, and an address one")
		}
	})
}

func TestTheLobbyIsBoundedAndExpires(t *testing.T) {
	onAStreet(t, func(t *testing.T, s *street) {
		hub := s.hub("a:1")
		leaver := s.terminal(rightCode, "a:1")
		for i := 1; i <= maxWaitingPerHost; i++ { // these never ask again
			ws, _, err := (&Offer{Name: "<b>"}).knock(t.Context(), &Client{Dial: s.dial}, must.Get(tlsConfig(newKey())), "a:1")
			if (err != nil) != (i == maxWaitingPerHost) {
				t.Fatalf("stranger %d: %v", i, err)
			} else if err == nil {
				defer func() { _ = ws.CloseNow() }()
			}
			synctest.Wait()
		}
		leaver.stop()
		time.Sleep(waitLife - time.Second)
		if list := hub.Waiting(); len(list) != maxWaitingPerHost-1 || list[0].Name != "" {
			t.Errorf("after one left: %v", list)
		}
		time.Sleep(2 * time.Second)
		if list := hub.Waiting(); len(list) != 0 {
			t.Errorf("after they expired: %v", list)
		}
		for i := range maxWaiting + 1 {
			err := hub.enter(&guest{Waiting: Waiting{Address: strconv.Itoa(i)}}, new(websocket.Conn))
			if (err != nil) != (i == maxWaiting) {
				t.Fatalf("host %d: %v", i, err)
			}
		}
	})
}

func TestASlipOfTheHandChangesTheTag(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := Code(rapid.StringMatching(`[0-9]{9}`).Draw(t, "code"))
		typed, at := []byte(code), rapid.IntRange(0, 8).Draw(t, "at")
		if other := rapid.IntRange(0, 8).Draw(t, "swapped with"); other != at {
			typed[at], typed[other] = typed[other], typed[at]
		} else {
			typed[at] = rapid.ByteRange('0', '9').Draw(t, "digit")
		}
		if Code(typed) != code && Code(typed).tag() == code.tag() {
			t.Fatalf("%s has the tag of %s", typed, code)
		}
	})
}

func FuzzParseCode(f *testing.F) {
	for text, valid := range map[string]bool{
		"482915307": true, " 482 915\u00a0307\r\n": true, "482-915–307": true,
		"": false, "48291530": false, "4829153070": false, "4829x5307": false, "+82915307": false,
	} {
		if code, err := ParseCode(text); (err == nil) != valid || valid && code != rightCode {
			f.Errorf("%q gives %q, %v", text, code, err)
		}
		f.Add(text)
	}
	f.Add(NewCode().String())
	f.Fuzz(func(t *testing.T, text string) {
		if code, err := ParseCode(text); err == nil && must.Get(ParseCode(code.String())) != code {
			t.Errorf("%q changes when it is shown", code)
		}
	})
}
