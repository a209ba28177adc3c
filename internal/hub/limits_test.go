package hub

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/rig/linktest"
	"comstar/internal/rpc"
)

// answerTo sends early, and late after a pause in fake time. It returns the status, or 0 if the hub hung up.
func answerTo(t *testing.T, early string, pause time.Duration, late string) (status int) {
	synctest.Test(t, func(t *testing.T) {
		var running sync.WaitGroup
		defer running.Wait()
		network := linktest.NewMemory()
		defer network.Close()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		listener, read := network.Listen(), func(w http.ResponseWriter, r *http.Request) { rpc.Read(w, r) }
		running.Go(func() { _ = serveHTTP(ctx, listener, http.HandlerFunc(read), slog.New(slog.DiscardHandler)) })
		conn, err := network.Dial(ctx, "", "")
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		running.Go(func() {
			_, _ = io.WriteString(conn, early)
			time.Sleep(pause)
			_, _ = io.WriteString(conn, late)
		})
		if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
			status = response.StatusCode
			_ = response.Body.Close()
		}
		time.Sleep(time.Minute)
	})
	return status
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

func TestALiveBackupAtAndOverItsSize(t *testing.T) {
	archive := make(liveBackup, 128<<20-1, 128<<20)
	for over := range 2 {
		if _, err := archive.Write([]byte{0}); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
