package homeassistant_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/service/driver/homeassistant"
)

func TestAnAnswerAtAndOverItsSize(t *testing.T) {
	t.Setenv("HA_USER", "user")
	for over, want := range []string{"answered 404", "over 16 MiB"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNotFound) // so that it is read, and not parsed
			_, _ = w.Write(make([]byte, 16<<20+over))
		}))
		t.Cleanup(server.Close)
		d := drivertest.Open(t, homeassistant.Load, "token_env: HA_USER\nurl: "+server.URL, drivertest.Builtin(t, "home.lights"))
		if err := d.Health(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
