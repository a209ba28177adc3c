package google

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

// consentTimeout is how long a link waits for its user.
const consentTimeout = 15 * time.Minute

// A Link is a consent that the user has yet to give.
type Link struct {
	// URL is the page for the user to open.
	URL string

	google          Google
	state, verifier string
	redirects       chan url.Values
	server          http.Server
	serving         sync.WaitGroup
}

// Begin listens on loopback for the browser's return. Close the link when done.
func (g Google) Begin() (*Link, error) {
	if err := g.configured(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen for Google's redirect: %w", err)
	}
	g.config.RedirectURL = "http://" + listener.Addr().String()
	l := &Link{google: g, state: rand.Text(), verifier: oauth2.GenerateVerifier(), redirects: make(chan url.Values, 1)}
	l.URL = g.config.AuthCodeURL(l.state, oauth2.AccessTypeOffline, oauth2.ApprovalForce, oauth2.S256ChallengeOption(l.verifier))
	l.server.Handler, l.server.ReadHeaderTimeout = http.HandlerFunc(l.land), 10*time.Second
	l.serving.Go(func() { _ = l.server.Serve(listener) })
	return l, nil
}

func (l *Link) land(w http.ResponseWriter, r *http.Request) {
	if err := l.Redirected(r.URL.String()); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = fmt.Fprintln(w, "Close this page. The terminal where you ran `comstar google link` shows the outcome.")
}

// Redirected takes the address that Google sent the browser to. After an error the link still waits.
func (l *Link) Redirected(address string) error {
	_, text, _ := strings.Cut(strings.Trim(address, " \t\r\n\"'"), "?")
	text, _, _ = strings.Cut(text, "#")
	query, _ := url.ParseQuery(text)
	if query.Get("code") == "" && query.Get("error") == "" {
		return fmt.Errorf("that holds no code; it takes the whole address that starts %s", l.google.config.RedirectURL)
	}
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(l.state)) != 1 {
		return errors.New("that address is from another attempt, since its state differs; open the page that this one printed")
	}
	select {
	case l.redirects <- query:
	default: // the first one counts
	}
	return nil
}

// Wait returns the grant once the user has given it.
func (l *Link) Wait(ctx context.Context) (Grant, error) {
	select {
	case query := <-l.redirects:
		if refusal := query.Get("error"); refusal != "" {
			return Grant{}, fmt.Errorf("no consent was given (%.40q); link again and allow it; "+
				"an app in Testing must list the account as a test user", refusal)
		}
		return l.google.exchange(ctx, query.Get("code"), l.verifier)
	case <-time.After(consentTimeout):
		return Grant{}, errors.New("no consent came within 15 minutes; link again")
	case <-ctx.Done():
		return Grant{}, errors.New("stopped before consent was given; nothing was stored")
	}
}

// Close stops listening, once the browser has its page.
func (l *Link) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	_ = l.server.Shutdown(ctx)
	_ = l.server.Close()
	l.serving.Wait()
}
