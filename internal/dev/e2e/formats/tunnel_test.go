package formats_test

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/wait"
	"comstar/tunnel"
)

const (
	recordedSecret = "c5cae666fe08d0810289895999453252"
	recordedAccept = "zxKUna+UtjjZ9y/ze3Df2OlCCmQ="
)

func key(seed string) ed25519.PrivateKey { return ed25519.NewKeyFromSeed([]byte(seed)) }

func public(seed string) ed25519.PublicKey { return key(seed).Public().(ed25519.PublicKey) }

// oldTLS presents a key as the first release did.
func oldTLS(t *testing.T, seed string) *tls.Config {
	bare := &x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, bare, bare, public(seed), key(seed))
	must.Succeed(t, err)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key(seed)}},
		MinVersion:   tls.VersionTLS13, MaxVersion: tls.VersionTLS13, ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
	}
}

// recording returns what one end sent: the HTTP head, and the rest.
func recording(t *testing.T, name string) (head, rest string) {
	parts := strings.SplitAfterN(read(t, first+"tunnel/"+name), "\r\n\r\n", 2)
	return parts[0], parts[1]
}

func send(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(conn, text)
	must.Succeed(t, err)
}

// patient closes a connection with the test, and keeps a read from waiting for ever.
func patient(t *testing.T) func(net.Conn, error) net.Conn {
	return func(conn net.Conn, err error) net.Conn {
		t.Helper()
		must.Succeed(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		must.Succeed(t, conn.SetDeadline(time.Now().Add(wait.Patience)))
		return conn
	}
}

func all(t *testing.T, r io.Reader) string {
	t.Helper()
	data, err := io.ReadAll(r)
	must.Succeed(t, err)
	return string(data)
}

// roster knows the recorded ticket and terminal, and hands each link to the test.
type roster chan *tunnel.Link

func (r roster) Redeem(secret []byte, key ed25519.PublicKey) (string, error) {
	if room, ok := r.Room(key); ok && hex.EncodeToString(secret) == recordedSecret {
		return room, nil
	}
	return "", tunnel.ErrTicketUnknown
}

func (roster) Room(key ed25519.PublicKey) (string, bool) {
	return "kitchen", key.Equal(public(terminalSeed))
}

func (r roster) Serve(_ ed25519.PublicKey, link *tunnel.Link) {
	r <- link
	<-link.Context().Done()
}

func (roster) Twin(ed25519.PublicKey, string) {}

func TestTodaysServerUnderstandsTheFirstTerminal(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must.Succeed(t, err)
	links := make(roster, 1)
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() { _ = (&tunnel.Server{Key: key(hubSeed), Roster: links}).Serve(t.Context(), listener) })

	// replay requires the answer that the first hub gave.
	replay := func(step string) (conn net.Conn, rest string) {
		conn = patient(t)(tls.Dial("tcp", listener.Addr().String(), oldTLS(t, terminalSeed)))
		if !public(hubSeed).Equal(conn.(*tls.Conn).ConnectionState().PeerCertificates[0].PublicKey) {
			t.Error("the hub's certificate does not hold its key")
		}
		head, rest := recording(t, step+".terminal")
		send(t, conn, head)
		got, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must.Succeed(t, err)
		defer got.Body.Close()
		want, err := http.ReadResponse(bufio.NewReader(strings.NewReader(read(t, first+"tunnel/"+step+".hub"))), nil)
		must.Succeed(t, err)
		defer want.Body.Close()
		gist := func(r *http.Response) []string {
			return []string{r.Status, r.Header.Get("Comstar-Protocol"), r.Header.Get("Sec-Websocket-Accept"), all(t, r.Body)}
		}
		if got, want := gist(got), gist(want); !slices.Equal(got, want) {
			t.Fatalf("%s is answered %q, and was %q", step, got, want)
		}
		return conn, rest
	}
	replay("pair")
	conn, frames := replay("link")

	link := <-links
	events, hello := patient(t)(link.Dial()), patient(t)(link.Dial())
	send(t, conn, frames)
	for stream, want := range map[net.Conn]string{events: "", hello: `"journal":"GHPMCCVF7B2MX7SYRWBUT4YNOB"`} {
		answer, err := http.ReadResponse(bufio.NewReader(stream), nil) //nolint:bodyclose // the events never end
		must.Succeed(t, err)
		if answer.StatusCode != http.StatusOK || (want != "" && !strings.Contains(all(t, answer.Body), want)) {
			t.Errorf("a stream carries %s, without %s", answer.Status, want)
		}
	}
}

func TestTodaysClientUnderstandsTheFirstHub(t *testing.T) {
	t.Parallel()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", oldTLS(t, hubSeed))
	must.Succeed(t, err)
	defer listener.Close()
	client, addresses := &tunnel.Client{Key: key(terminalSeed)}, []string{listener.Addr().String()}

	// replay requires of ask the request that the first terminal made, and gives the first hub's answer.
	replay := func(step string, ask func(context.Context) error) {
		asked := make(chan error, 1)
		go func() { asked <- ask(t.Context()) }()
		conn := patient(t)(listener.Accept())
		got, err := http.ReadRequest(bufio.NewReader(conn))
		must.Succeed(t, err)
		head, _ := recording(t, step+".terminal")
		want, err := http.ReadRequest(bufio.NewReader(strings.NewReader(head)))
		must.Succeed(t, err)
		gist := func(r *http.Request) []any {
			return []any{
				r.Method, r.URL.Path, r.Header.Get("Comstar-Ticket"), r.Header.Get("Upgrade"), r.Header.Get("Comstar-Instance") != "",
				slices.Contains(strings.Split(r.Header.Get("Comstar-Protocol"), ","), "1"),
			}
		}
		if got, want := gist(got), gist(want); !slices.Equal(got, want) {
			t.Errorf("%s asks %v, and asked %v", step, got, want)
		}
		if !public(terminalSeed).Equal(conn.(*tls.Conn).ConnectionState().PeerCertificates[0].PublicKey) {
			t.Error("the terminal's certificate does not hold its key")
		}
		// RFC 6455 makes this one header depend on the request.
		accept := sha1.Sum([]byte(got.Header.Get("Sec-Websocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
		send(t, conn, strings.Replace(read(t, first+"tunnel/"+step+".hub"), recordedAccept, base64.StdEncoding.EncodeToString(accept[:]), 1))
		must.Succeed(t, <-asked)
	}

	ticket := tunnel.Ticket{Hub: public(hubSeed), Addresses: addresses}
	_, err = hex.Decode(ticket.Secret[:], []byte(recordedSecret))
	must.Succeed(t, err)
	var pairing tunnel.Pairing
	var link *tunnel.Link
	replay("pair", func(ctx context.Context) (err error) { pairing, err = client.Pair(ctx, ticket); return err })
	replay("link", func(ctx context.Context) (err error) { link, err = client.Connect(ctx, pairing); return err })
	defer link.Close()
	got := []string{pairing.Room}
	for range 2 {
		request, err := http.ReadRequest(bufio.NewReader(patient(t)(link.Accept())))
		must.Succeed(t, err)
		got = append(got, request.URL.Path+all(t, request.Body))
	}
	if want := []string{"kitchen", "/v1/events", `/v1/hello{"time":"2026-12-26T12:25:43.547961089+01:00"}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
