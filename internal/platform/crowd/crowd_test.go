package crowd

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

// A talker is a listener whose connections always have more to say.
type talker struct{ net.Listener }

type talkerConn struct {
	net.Conn
	closed bool
}

func (talker) Accept() (net.Conn, error)       { return &talkerConn{}, nil }
func (*talkerConn) Read(p []byte) (int, error) { return len(p), nil }
func (c *talkerConn) Close() error {
	c.closed = true
	return nil
}

func accept(l net.Listener, count int) (conns []net.Conn) {
	for range count {
		c, _ := l.Accept()
		conns = append(conns, c)
	}
	return conns
}

func isClosed(c net.Conn) bool { return c.(*conn).Conn.(*talkerConn).closed }

func TestTheLongestWaitingConnectionMakesRoom(t *testing.T) {
	conns := accept(Listen(talker{}), maxWaiting+1)
	if !isClosed(conns[0]) || isClosed(conns[1]) {
		t.Error("only the first should be closed")
	}
}

func TestTheLargestHeadersMakeRoom(t *testing.T) {
	conns := accept(Listen(talker{}), 3)
	for i, size := range []int{100, maxBytes - 100, 1} {
		_, _ = conns[i].Read(make([]byte, size))
	}
	if isClosed(conns[0]) || !isClosed(conns[1]) || isClosed(conns[2]) {
		t.Error("only the second should be closed")
	}
}

func TestARunningRequestIsLeftAlone(t *testing.T) {
	l := Listen(talker{})
	running := accept(l, 1)[0]
	server := &http.Server{
		ConnContext: func(ctx context.Context, inner net.Conn) context.Context {
			if _, ok := inner.(*talkerConn); !ok {
				t.Errorf("the server's own ConnContext got a %T", inner)
			}
			return ctx
		},
		Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			_, _ = running.Read(make([]byte, 2*maxBytes))
			accept(l, 2*maxWaiting)
		}),
	}
	Watch(server)
	request := httptest.NewRequestWithContext(server.ConnContext(t.Context(), running), http.MethodGet, "/", nil)
	server.Handler.ServeHTTP(httptest.NewRecorder(), request)
	if isClosed(running) {
		t.Fatal("it was closed while its request ran")
	}
	accept(l, maxWaiting)
	if !isClosed(running) {
		t.Error("it does not count again once it is idle")
	}
}
