package oauth_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"comstar/internal/build"
	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestAStrangerFromLoopbackLearnsNothing(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.Token("lodger", "--rooms", "attic")
	hub.Run("invite", "attic").OK()
	stranger := newStranger(t, hub)
	for status, paths := range map[int][]string{
		http.StatusOK: {"/healthz?all", "/.well-known/oauth-authorization-server", "/.well-known/oauth-protected-resource/mcp"},
		http.StatusUnauthorized: {
			"/", "/mcp", "/mcp/terminal/attic", "/metrics", "/console/people", "/console/rooms/attic", "/console/rooms/attic/screen.png",
			"/console/login?code=x", "/oauth/authorize?" + stranger.register().request().Encode(),
		},
	} {
		for _, path := range paths {
			text := stranger.get(hub.URL+path).want(status, "").text
			for _, private := range []string{"lodger", "attic", hub.Data, "comstar " + build.Version} {
				if strings.Contains(text, private) {
					t.Errorf("%s shows %s", path, private)
				}
			}
		}
	}
}

// A hundred of these requests are twice what may wait. The hub's own patience with a body is 30 s.
func TestStrangersWhoSendNoBodyAreBounded(t *testing.T) {
	t.Parallel()
	for _, request := range []string{"POST /oauth/register", "GET /console/static/console.css"} {
		hub := rig.StartHub(t)
		var closed atomic.Int32
		var reading sync.WaitGroup
		t.Cleanup(reading.Wait)
		for range 100 {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", hub.Address())
			must.Succeed(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\nPadding: %20000s\r\n\r\n", request, "x")
			must.Succeed(t, err)
			reading.Go(func() {
				if answer, _ := io.ReadAll(conn); len(answer) == 0 {
					closed.Add(1)
				}
			})
			rig.HTTP(t, http.MethodGet, hub.URL+"/healthz?alive", "") // keeps them from piling up before their handlers
		}
		wait.For(t, "the hub to hang up on "+request, func() bool { return closed.Load() >= 40 })
		c := newOwner(t, hub).register()
		c.call("/mcp", c.login(), http.StatusOK)
	}
}
