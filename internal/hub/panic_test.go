package hub

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
)

func TestAPanicIsLoggedWithoutItsURLOrValue(t *testing.T) {
	var log bytes.Buffer
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		_ = serveHTTP(ctx, listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("hidden") }), slog.New(slog.NewTextHandler(&log, nil)))
	})
	if response, err := http.Get("http://" + listener.Addr().String() + "/secret/hidden"); err == nil {
		_ = response.Body.Close()
		t.Error("the request was answered")
	}
	stop()
	serving.Wait()
	if said := log.String(); !strings.Contains(said, "panic_test.go") || strings.Contains(said, "hidden") {
		t.Errorf("the log is %q", said)
	}
}
