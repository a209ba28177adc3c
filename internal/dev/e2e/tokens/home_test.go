package tokens_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"comstar/internal/dev/rig"
)

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

// withFeeder configures a feeder that counts its orders.
func withFeeder(t *testing.T) (_ rig.Option, orders *atomic.Int32) {
	orders = new(atomic.Int32)
	device := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			orders.Add(1)
		}
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(device.Close)
	dir := rig.Files(t, map[string]string{
		"feeder.yaml": "{name: feeder, methods: [{name: feed, description: Drop food into the bowl.}]}",
		"agent.yaml":  fmt.Sprintf("mcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}", device.URL),
	})
	return rig.Flags("--config", filepath.Join(dir, "agent.yaml")), orders
}

func revoke(t *testing.T, hub *rig.Hub, user string) {
	t.Helper()
	for _, token := range tokensOf(hub) {
		if token.User == user {
			hub.Run("token", "revoke", token.ID).OK()
			return
		}
	}
	t.Fatalf("%s has no token", user)
}

func requireRooms(t *testing.T, hub *rig.Hub, want string) {
	t.Helper()
	var terminals []struct{ Room string }
	hub.Run("terminals", "--json").JSON(&terminals)
	var rooms []string
	for _, terminal := range terminals {
		rooms = append(rooms, terminal.Room)
	}
	if got := strings.Join(rooms, " "); got != want {
		t.Errorf("the rooms are %q, want %q", got, want)
	}
}

func invite(hub *rig.Hub, room string) string { return hub.Run("invite", room).OK() }

// pair uses a ticket on a new terminal, which it does not start.
func pair(t *testing.T, ticket string) rig.Output { return rig.NewTerminal(t).Run("pair", ticket) }
