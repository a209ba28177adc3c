//go:build interop

package oauth

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"comstar/internal/dev/must"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestOAuthProxyPassesStreamsAndKeepsSecrets(t *testing.T) {
	peer.Meet(t, "Caddy", caddyVersion)
	caddy := installCaddy(t)
	if !rig.Isolated(t) {
		return
	}
	s := startSite(t, "")
	s.goPublic(t, caddy)

	// A bearer token works as before, and news arrives on a stream that stays open.
	for revision, added := range map[string]string{rig.Session: "home.security", rig.Stateless: "vehicle.media"} {
		changed := make(chan struct{}, 64)
		options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }}
		client := rig.Connect(t, rig.Transport(s.url+"/mcp", s.Token("ada"), s.web.Transport), revision, options)
		client.Call("home_lights_set_state", rig.Args{"room": "hall", "state": "on"}).OK()
		const services = "mcp: {services: [{builtin: home.lights, %[1]s}, {builtin: %[2]s, %[1]s}]}"
		must.Succeed(t, os.WriteFile(s.config, fmt.Appendf(nil, services, "backend: {type: simulated}", added), 0o600))
		s.Run("reload").OK()
		select {
		case <-changed:
		case <-time.After(wait.Patience):
			t.Errorf("a client of %s was not told of new tools", revision)
		}
		must.Succeed(t, client.Close())
	}

	followConsole(t, s)

	secretURL := s.Run("connect", "home-assistant").OK()
	client := rig.Connect(t, &mcp.StreamableClientTransport{Endpoint: secretURL, HTTPClient: s.web}, rig.Session, nil)
	client.Call("home_lights_set_state", rig.Args{"room": "hall", "state": "off"}).OK()
	must.Succeed(t, client.Close())

	s.Stop() // Caddy logs each request that it cannot pass on
	if status := s.status(t, strings.TrimPrefix(secretURL, s.url), ""); status != http.StatusBadGateway {
		t.Errorf("with the hub stopped, Caddy answers %d", status)
	}
	wait.For(t, "Caddy's log of it", func() bool { return strings.Contains(s.proxyLog.String(), `"status":502`) })
	if strings.Contains(s.proxyLog.String(), "cst_") {
		t.Error("Caddy's log holds a secret")
	}
}

// followConsole requires that a new token shows up on a page that is already open.
func followConsole(t *testing.T, s *site) {
	jar, err := cookiejar.New(nil)
	must.Succeed(t, err)
	browser := &http.Client{Transport: s.web.Transport, Jar: jar, Timeout: wait.Patience}
	login, err := browser.Get(s.Run("console").OK())
	must.Succeed(t, err)
	defer login.Body.Close()
	request, err := http.NewRequest(http.MethodGet, s.url+"/console/people", nil)
	must.Succeed(t, err)
	request.Header.Set("Accept", "text/event-stream")
	page, err := browser.Do(request)
	must.Succeed(t, err)
	defer page.Body.Close()
	events := bufio.NewReader(page.Body)
	readTo := func(words string) {
		for line := ""; !strings.Contains(line, words); {
			line, err = events.ReadString('\n')
			must.Succeed(t, err)
		}
	}
	readTo("data:")
	s.Token("newcomer")
	readTo("newcomer")
}
