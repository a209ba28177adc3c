package delivery

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"comstar/internal/dev/wait"
)

// serve answers one request once proceed closes, and gives its report.
func serve(t *testing.T, answer string, proceed <-chan struct{}) (conn net.Conn, arrived <-chan context.Context, report <-chan bool) {
	arrivals, reports := make(chan context.Context, 1), make(chan bool, 1)
	server := httptest.NewUnstartedServer(Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrivals <- r.Context()
		<-proceed
		Notify(r.Context(), func(delivered bool) { reports <- delivered })
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
		_, _ = io.WriteString(w, answer)
	})))
	server.Config.ConnContext = ConnContext
	server.Start()
	t.Cleanup(server.Close)
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4096) })
	}}
	conn, err := dialer.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprint(conn, "GET / HTTP/1.1\r\nHost: hub\r\n\r\n")
	return conn, arrivals, reports
}

func TestAnAnswerThatIsRead(t *testing.T) {
	for _, linger := range []int{-1, 0} { // 0 closes with a reset
		proceed := make(chan struct{})
		conn, arrived, report := serve(t, strings.Repeat("x", 64<<10), proceed)
		if Gone(<-arrived) {
			t.Error("the client is said to be gone")
		}
		close(proceed)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
		_ = conn.(*net.TCPConn).SetLinger(linger)
		_ = conn.Close()
		if !<-report {
			t.Errorf("with linger %d, it was not delivered", linger)
		}
	}
}

func TestAnAnswerWrittenJustAfterAHangUp(t *testing.T) {
	proceed := make(chan struct{})
	conn, arrived, report := serve(t, "done", proceed)
	ctx := context.WithoutCancel(<-arrived)
	_ = conn.Close()
	wait.For(t, "the socket to show it", func() bool { return Gone(ctx) })
	close(proceed)
	if <-report {
		t.Error("it was delivered")
	}
}
