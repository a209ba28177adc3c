package link

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/wait"
	"comstar/internal/platform/datadir"
	"comstar/internal/terminal/room"
	"comstar/tunnel"
)

func TestWhenACodeIsOffered(t *testing.T) {
	pollEvery = 20 * time.Millisecond
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	hubs := []string{listener.Addr().String()}
	l := &Link{Room: &room.Room{Data: t.TempDir()}, Log: slog.New(slog.DiscardHandler),
		Serve: func(hub *tunnel.Link) { <-hub.Context().Done() }, Hubs: func(context.Context) []string { return hubs }}
	state := func() room.Link { return l.Room.Snapshot().Link }
	says := func(text string) bool { return strings.Contains(state().Advice, text) }
	path := func(name string) string { return filepath.Join(l.Room.Data, name) }
	public, key, _ := ed25519.GenerateKey(nil)
	leaveTicket := func(address string) {
		text, _ := tunnel.Ticket{Hub: public, Addresses: []string{address}}.Encode()
		check(datadir.Replace(path(TicketFile), []byte(text), 0o600))
	}
	var lobby tunnel.Lobby
	var roster ticketRoster
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	check(os.WriteFile(path(CodeFile), []byte("damaged"), 0o600))
	running.Go(func() {
		_ = (&tunnel.Server{Key: key, Roster: &roster, Lobby: &lobby, Log: l.Log}).Serve(ctx, listener)
	})
	running.Go(func() { l.Run(ctx) })

	wait.For(t, "a code", func() bool { return state().HubFound })
	shown := state().Code
	leaveTicket("127.0.0.1:1")
	wait.For(t, "no code while a ticket is tried", func() bool { return says("unreachable") && state().Code == "" })
	leaveTicket(hubs[0])
	wait.For(t, "the same code once it is refused", func() bool { return says("expired") && says("comstar approve "+shown+" ROOM") })

	code, err := tunnel.ParseCode(shown)
	check(err)
	approve := func(store func(ed25519.PublicKey)) {
		_, err := lobby.Approve(ctx, code, "hall", func(key ed25519.PublicKey) error { store(key); return nil })
		check(err)
	}
	check(os.Remove(path(IdentityFile)))
	check(os.Mkdir(path(IdentityFile), 0o700))
	approve(func(ed25519.PublicKey) {})
	wait.For(t, "the reason why it is not stored", func() bool { return says("Cannot store the pairing") && state().Code == shown })
	check(os.Remove(path(IdentityFile)))
	approve(func(key ed25519.PublicKey) { roster.first.Store(string(key)) })
	wait.For(t, "paired, with neither code nor ticket left", func() bool {
		files, _ := os.ReadDir(l.Room.Data)
		return state() == room.Link{Paired: true, Online: true, Room: "hall"} && len(files) == 1
	})
}

func TestOnlyItsOwnHubCanMakeAPairedTerminalOfferACode(t *testing.T) {
	l := &Link{Room: &room.Room{Data: t.TempDir()}, Log: slog.New(slog.DiscardHandler), identity: identity{Pairing: &tunnel.Pairing{}}}
	watch := &outage{Link: l}
	for _, err := range []error{os.ErrDeadlineExceeded, tunnel.ErrImpostor, tunnel.ErrTwin, tunnel.ErrProtocol, tunnel.ErrUnpaired} {
		if watch.down(err); l.wantsCode() != errors.Is(err, tunnel.ErrUnpaired) {
			t.Errorf("after %q, a code is wanted: %t", err, l.wantsCode())
		}
	}
}
