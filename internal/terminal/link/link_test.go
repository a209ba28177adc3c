package link

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/wait"
	"comstar/internal/platform/datadir"
	"comstar/internal/terminal/room"
	"comstar/tunnel"
)

// ticketRoster takes the secret that starts with 1, though its first answer fails.
type ticketRoster struct{ first atomic.Value }

func (r *ticketRoster) Redeem(secret []byte, key ed25519.PublicKey) (string, error) {
	switch {
	case secret[0] != 1:
		return "", tunnel.ErrTicketExpired
	case r.first.CompareAndSwap(nil, string(key)):
		return "", os.ErrDeadlineExceeded
	case r.first.Load() != string(key):
		return "", tunnel.ErrTicketUsed
	}
	return "hall", nil
}

func (r *ticketRoster) Room(key ed25519.PublicKey) (string, bool) {
	return "hall", r.first.Load() == string(key)
}
func (*ticketRoster) Serve(_ ed25519.PublicKey, link *tunnel.Link) { <-link.Context().Done() }
func (*ticketRoster) Twin(ed25519.PublicKey, string)               {}

func TestPendingTicket(t *testing.T) {
	pollEvery = 20 * time.Millisecond
	l := &Link{Room: &room.Room{Data: t.TempDir()}, Log: slog.New(slog.DiscardHandler),
		Serve: func(hub *tunnel.Link) { <-hub.Context().Done() }}
	state := func() room.Link { return l.Room.Snapshot().Link }
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	public, key, _ := ed25519.GenerateKey(nil)
	path := filepath.Join(l.Room.Data, TicketFile)
	leave := func(secret byte) {
		text, _ := tunnel.Ticket{Hub: public, Secret: [16]byte{secret}, Addresses: []string{listener.Addr().String()}}.Encode()
		if err := datadir.Replace(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	says := func(text string) bool { return strings.Contains(state().Advice, text) }
	gone := func() bool { _, err := os.Stat(path); return err != nil }
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	leave(2)
	running.Go(func() { _ = (&tunnel.Server{Key: key, Roster: &ticketRoster{}, Log: l.Log}).Serve(ctx, listener) })
	running.Go(func() { l.Run(ctx) })
	wait.For(t, "the screen gives the refusal", func() bool { return strings.Contains(state().Notice, "expired") && !state().Paired })
	leave(1)
	wait.For(t, "paired at the second try", func() bool { return state().Online && gone() && state().Notice == "" })
	leave(3)
	wait.For(t, "refused, and still paired", func() bool { return says("expired") && state().Online && gone() })
	if l.retireRefusal(time.Now()); state().Notice == "" {
		t.Error("the refusal left the screen before anyone could read it")
	}
	if l.retireRefusal(time.Now().Add(2 * refusalShown)); state().Notice != "" || !says("expired") {
		t.Errorf("later the screen says %q, and the status %+v", state().Notice, state())
	}
}

func TestANightsOutageIsAFewLogLines(t *testing.T) {
	var log bytes.Buffer
	l := &Link{Room: &room.Room{}, Log: slog.New(slog.NewTextHandler(&log, nil))}
	synctest.Test(t, func(t *testing.T) {
		watch := &outage{Link: l}
		for range 8 * 1800 {
			watch.down(errors.New("connection refused"))
			time.Sleep(2 * time.Second)
		}
	})
	if lines := strings.Count(log.String(), "no link to the hub"); lines != 8 {
		t.Errorf("%d lines for eight hours, want 8", lines)
	}
}
