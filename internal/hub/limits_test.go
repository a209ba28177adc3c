package hub

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/mcp/router"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
)

type pipeListener chan net.Conn

func (l pipeListener) Addr() net.Addr { return nil }
func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// dialled gives use one connection to a listener that runs in fake time.
func dialled(t *testing.T, handler http.HandlerFunc, use func(*testing.T, net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		conn, server := net.Pipe() // which has no buffer, so a client that does not read holds the hub up at once
		defer conn.Close()
		listener := make(pipeListener, 1)
		listener <- server
		running.Go(func() { _ = serveHTTP(ctx, listener, handler, slog.New(slog.DiscardHandler)) })
		use(t, conn)
		time.Sleep(time.Minute)
	})
}

// statusOn reads one answer. It returns 0 if the hub hung up before the end.
func statusOn(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return 0
	}
	return response.StatusCode
}

// answerTo sends early, and late after a pause.
func answerTo(t *testing.T, early string, pause time.Duration, late string) (status int) {
	dialled(t, func(w http.ResponseWriter, r *http.Request) { rpc.Read(w, r) }, func(_ *testing.T, conn net.Conn) {
		var sending sync.WaitGroup
		sending.Go(func() {
			_, _ = io.WriteString(conn, early)
			time.Sleep(pause)
			_, _ = io.WriteString(conn, late)
		})
		status = statusOn(conn)
		_ = conn.Close()
		sending.Wait()
	})
	return status
}

const get = "GET / HTTP/1.1\r\nHost: hub\r\n\r\n"

func TestAnIdleConnectionLastsTwoMinutes(t *testing.T) {
	dialled(t, http.NotFound, func(t *testing.T, conn net.Conn) {
		for _, c := range []struct {
			idle time.Duration
			want int
		}{{0, http.StatusNotFound}, {2*time.Minute - time.Millisecond, http.StatusNotFound}, {2*time.Minute + time.Millisecond, 0}} {
			time.Sleep(c.idle)
			_, _ = io.WriteString(conn, get)
			if got := statusOn(conn); got != c.want {
				t.Errorf("after %s: status %d, want %d", c.idle, got, c.want)
			}
		}
	})
}

func TestAQuietForwardedStreamOutlivesEveryTimeout(t *testing.T) {
	quiet := func(caller.Caller, *http.Request) (*http.Response, error) {
		events, end := io.Pipe()
		time.AfterFunc(time.Hour, func() { _ = end.Close() })
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, ContentLength: -1, Body: events}, nil
	}
	dialled(t, func(w http.ResponseWriter, request *http.Request) {
		names, _ := router.LoadNames(nil, nil)
		r := router.New(names, slog.New(slog.DiscardHandler))
		r.Replace("test", &router.Provider{ID: "quiet", Upstream: quiet})
		if r.ServeAddress(w, request, caller.Operator(), "quiet", true); request.Context().Err() != nil {
			t.Error("a timeout cancelled the stream")
		}
	}, func(t *testing.T, conn net.Conn) {
		_, _ = io.WriteString(conn, strings.Replace(get, "\r\n", "\r\nMcp-Protocol-Version: 2025-06-18\r\n", 1))
		if statusOn(conn) != http.StatusOK {
			t.Error("the stream did not end cleanly")
		}
	})
}

func TestAClientHasAMinuteToRead(t *testing.T) {
	result := []byte("{}")
	for name, handler := range map[string]http.HandlerFunc{
		"an answer": func(w http.ResponseWriter, _ *http.Request) { rpc.Respond(w, &rpc.Request{}, result, nil) },
		"a stream":  func(w http.ResponseWriter, _ *http.Request) { _ = rpc.Push(w, result) },
	} {
		for pause, want := range map[time.Duration]int{time.Minute - time.Millisecond: http.StatusOK, time.Minute + time.Millisecond: 0} {
			dialled(t, handler, func(t *testing.T, conn net.Conn) {
				_, _ = io.WriteString(conn, get)
				time.Sleep(pause)
				if got := statusOn(conn); got != want {
					t.Errorf("%s, after %s: status %d, want %d", name, pause, got, want)
				}
			})
		}
	}
}

func TestHeadersAtAndOverTheirSize(t *testing.T) {
	const start, end = "GET / HTTP/1.1\r\nHost: hub\r\nPadding: ", "\r\n\r\n"
	for size, want := range map[int]int{32 << 10: http.StatusOK, 32<<10 + 1: http.StatusRequestHeaderFieldsTooLarge} {
		if got := answerTo(t, start+strings.Repeat("x", size-len(start+end)), 0, end); got != want {
			t.Errorf("%d bytes: status %d, want %d", size, got, want)
		}
	}
}

func TestARequestJustInTimeAndJustLate(t *testing.T) {
	const body = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	headers := fmt.Sprintf("POST / HTTP/1.1\r\nHost: hub\r\nContent-Type: application/json\r\nContent-Length: %d\r\n", len(body))
	for _, c := range []struct {
		early, late string
		limit       time.Duration
		refusal     int
	}{
		{headers, "\r\n" + body, 5 * time.Second, 0},
		{headers + "\r\n", body, 30 * time.Second, http.StatusRequestTimeout},
	} {
		for pause, want := range map[time.Duration]int{c.limit - time.Millisecond: http.StatusOK, c.limit + time.Millisecond: c.refusal} {
			if got := answerTo(t, c.early, pause, c.late); got != want {
				t.Errorf("after %s: status %d, want %d", pause, got, want)
			}
		}
	}
}
