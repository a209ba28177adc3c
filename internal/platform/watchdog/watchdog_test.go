package watchdog_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"comstar/internal/platform/watchdog"
)

func TestOnlyHealthFeedsIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n")
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "60000")
	sick := httptest.NewTLSServer(http.NotFoundHandler())
	defer sick.Close()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	checks := 0
	watchdog.Feed(ctx, slog.New(slog.DiscardHandler), func(ctx context.Context) error {
		switch checks++; checks {
		case 1:
			return watchdog.Answers(t.Context(), sick.URL)
		case 2:
			<-ctx.Done()
			return ctx.Err()
		}
		cancel()
		return nil
	})
	if _, err := socket.WriteTo([]byte("end"), socket.LocalAddr()); err != nil {
		t.Fatal(err)
	}
	var got []string
	for packet := make([]byte, 100); !slices.Contains(got, "end"); {
		n, _ := socket.Read(packet)
		got = append(got, string(packet[:n]))
	}
	if want := []string{"READY=1", "WATCHDOG=1", "end"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
