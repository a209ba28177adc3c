package bridge

import (
	"context"
	"crypto/ed25519"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"comstar/internal/dev/wait"
	"comstar/internal/platform/datadir"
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
	t.Parallel()
	b := openVirtual(t, Options{}, "")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	public, key, _ := ed25519.GenerateKey(nil)
	path := filepath.Join(b.data, ticketFile)
	leave := func(secret byte) {
		text, _ := tunnel.Ticket{Hub: public, Secret: [16]byte{secret}, Addresses: []string{listener.Addr().String()}}.Encode()
		if err := datadir.Replace(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	says := func(text string) bool { return strings.Contains(string(b.Status()), text) }
	gone := func() bool { _, err := os.Stat(path); return err != nil }
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	leave(2)
	running.Go(func() { _ = (&tunnel.Server{Key: key, Roster: &ticketRoster{}, Log: b.log}).Serve(ctx, listener) })
	running.Go(func() { b.stayLinked(ctx) })
	wait.For(t, "the screen gives the refusal", func() bool { return strings.Contains(b.scene().Notice, "expired") && says("unpaired") })
	leave(1)
	wait.For(t, "paired at the second try", func() bool { return says(`"online"`) && gone() && b.scene().Notice == "" })
	leave(3)
	wait.For(t, "refused, and still paired", func() bool { return says("expired") && says(`"online"`) && gone() })
	if b.retireRefusal(time.Now()); b.scene().Notice == "" {
		t.Error("the refusal left the screen before anyone could read it")
	}
	if b.retireRefusal(time.Now().Add(2 * refusalShown)); b.scene().Notice != "" || !says("expired") {
		t.Errorf("later the screen says %q, and the status %s", b.scene().Notice, b.Status())
	}
}

func TestNoticeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notice")
	b := openVirtual(t, Options{}, "notice_file: "+path)
	for text, want := range map[string]string{"No\nnetwork.\n": "No network.", "\n": "Not paired yet."} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if b.readNotice(); !strings.HasPrefix(b.scene().Notice, want) {
			t.Errorf("the screen says %q, want %q", b.scene().Notice, want)
		}
	}
}
