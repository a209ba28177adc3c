package homeassistant_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"comstar/internal/driver/drivertest"
	"comstar/internal/driver/homeassistant"
)

func TestAnAnswerAtAndOverItsSize(t *testing.T) {
	t.Setenv("HA_USER", "user")
	for over := range 2 {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			const answer = `{}`
			_, _ = io.WriteString(w, answer+strings.Repeat(" ", 16<<20+over-len(answer)))
		}))
		t.Cleanup(server.Close)
		d := drivertest.Open(t, homeassistant.Load, "token_env: HA_USER\nurl: "+server.URL, drivertest.Builtin(t, "home.lights"))
		if err := d.Health(t.Context()); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
