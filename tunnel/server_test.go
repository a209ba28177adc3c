package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"comstar/internal/dev/must"
)

func (r *rig) asHub(conn net.Conn) *tls.Conn { return tls.Server(conn, must.Get(tlsConfig(r.key))) }

func TestAnImpostorLearnsNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.stopHub()
		r.key = newKey()
		listener := r.Listen()
		r.running.Go(func() {
			for range 2 {
				conn := r.asHub(must.Get(listener.Accept()))
				if heard, _ := io.ReadAll(conn); len(heard) > 0 || len(conn.ConnectionState().PeerCertificates) > 0 {
					t.Errorf("the impostor got a key, or %q", heard)
				}
			}
		})
		_, pairErr := r.client().Pair(t.Context(), Ticket{Hub: r.pairing.Hub, Addresses: r.pairing.Addresses})
		_, connectErr := r.client().Connect(t.Context(), r.pairing)
		if !errors.Is(pairErr, ErrImpostor) || !errors.Is(connectErr, ErrImpostor) {
			t.Errorf("pair: %v; connect: %v", pairErr, connectErr)
		}
		synctest.Wait()
	})
}

func TestADeadAddressCostsOnlyItsHeadStart(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.pairing.Addresses = []string{"127.0.0.1:1", "127.0.0.1:8771"}
		began := time.Now()
		r.connect(&Client{Key: newKey(), Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address == "127.0.0.1:1" {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return r.Dial(ctx, network, address)
		}})
		if took := time.Since(began); took != headStart {
			t.Errorf("took %s", took)
		}
	})
}

func TestProtocolVersions(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for offer, shared := range map[string]bool{"1": true, "2,1": true, "2": false, "11": false, "": false} {
			request := must.Get(http.NewRequest(http.MethodPost, "https://hub"+pairPath, nil))
			request.Header.Set(protocolHeader, offer)
			response, err := over(must.Get(r.client().reach(t.Context(), r.pairing.Hub, r.pairing.Addresses))).Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if shared != (response.Header.Get(protocolHeader) == "1") || shared == errors.Is(refusalIn(response), ErrProtocol) {
				t.Errorf("offer %q: %s", offer, response.Status)
			}
			_ = response.Body.Close()
		}
	})
}

func TestAWrongClockConnects(t *testing.T) {
	for _, year := range []int{1970, 2099} {
		simulate(t, func(t *testing.T, r *rig) {
			client := r.client()
			r.connect(client)
			client.config.Time = func() time.Time { return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC) }
			hub, _ := r.connect(client)
			exchange(t, hub, 10, 10)
		})
	}
}

func TestMalformedMessagesEndTheLink(t *testing.T) {
	for message, cause := range map[string]string{
		"abc": "unexpected EOF",
		"\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x01\xff\xff\xff\xff": "over the limit",
	} {
		simulate(t, func(t *testing.T, r *rig) {
			hub, terminal := r.connect(r.client())
			_ = terminal.wire.ws.Write(t.Context(), websocket.MessageBinary, []byte(message))
			synctest.Wait()
			if err := context.Cause(hub.Context()); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("after %q: %v", message, err)
			}
		})
	}
}

func TestIdleStrangersAreLimitedAndDropped(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		hub, _ := r.connect(r.client())
		for range maxStrangersPerHost {
			must.Get(r.Dial(t.Context(), "", ""))
		}
		synctest.Wait()
		began := time.Now()
		if _, err := r.client().Connect(t.Context(), r.pairing); err == nil || time.Since(began) > 0 {
			t.Fatalf("one too many, after %s: %v", time.Since(began), err)
		}
		exchange(t, hub, 10, 10)
		time.Sleep(stepTimeout + time.Millisecond)
		r.connect(r.client())
	})
}

type visitor struct {
	net.Conn
	host   byte
	closed bool
}

func (v *visitor) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, v.host)} }
func (v *visitor) Close() error         { v.closed = true; return nil }

func TestTheDoorCountsAllHostsTogether(t *testing.T) {
	d := newDoor()
	var conns []net.Conn
	for i := range maxStrangers + 1 {
		v := &visitor{host: byte(i / maxStrangersPerHost)}
		conns = append(conns, tls.Server(v, nil))
		if d.track(conns[i], http.StateNew); v.closed != (i == maxStrangers) {
			t.Fatalf("connection %d: closed is %v", i, v.closed)
		}
	}
	for _, conn := range conns {
		d.track(conn, http.StateClosed)
	}
	if len(d.waiting)+len(d.perHost) > 0 {
		t.Errorf("still counted: %v", d.perHost)
	}
}
