//go:build interop

package oauth

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/owner"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/access"
)

const (
	remoteVersion = "0.18.3"
	callbackPort  = "3334"
	done          = `"success":true`
	toThisDevice  = "a program on this device"
)

var shortLife = rig.Flags("--oauth-access-life", "5s")

// A launcher starts a client of the site. Document is the URL of its metadata, or empty if it is to register.
type launcher func(t *testing.T, s *site, document string) *client

func TestOAuthWithMCPRemote(t *testing.T) {
	peer.Meet(t, "mcp-remote, by OAuth", remoteVersion)
	remote := installMCPRemote(t)
	logInEachWay(t, "http://localhost:"+callbackPort+"/oauth/callback", func(t *testing.T, s *site, document string) *client {
		if document != "" {
			return remote(t, s, t.TempDir(), callbackPort, "--client-metadata-url", document)
		}
		return remote(t, s, t.TempDir())
	})
}

// A desktop client often runs mcp-remote twice on one store of tokens. Neither may be taken for a thief.
func TestOAuthWithTwoMCPRemotesAtOnce(t *testing.T) {
	peer.Meet(t, "mcp-remote twice, by OAuth", remoteVersion)
	remote := installMCPRemote(t)
	if !rig.Isolated(t) {
		return
	}
	s, home := startSite(t, "", shortLife), t.TempDir()
	first := remote(t, s, home)
	first.switchOn("hall")
	owner.Open(t, s.Hub).Approve(first.screen.NextURL(t), "ada", "")
	first.answer(done)
	second := remote(t, s, home)
	for _, calling := range [][]*client{{first, second}, {first, second}, {first}, {first}, {second, first}} {
		s.outlast(t, first.tokens())
		for _, c := range calling {
			c.switchOn("hall")
		}
		for _, c := range calling {
			c.answer(done)
		}
	}
}

// installMCPRemote returns a function that starts it, and opens an MCP session.
func installMCPRemote(t *testing.T) func(t *testing.T, s *site, home string, flags ...string) *client {
	program, node := filepath.Join(peer.NPM(t, "mcp-remote@"+remoteVersion), "node_modules", ".bin", "mcp-remote"), peer.Node(t)
	return func(t *testing.T, s *site, home string, flags ...string) *client {
		c := startClient(t, s.command(t, home, node, program, append([]string{s.url + "/mcp"}, flags...)...))
		c.send("initialize", `{"protocolVersion":"`+rig.Session+`","capabilities":{},"clientInfo":{"name":"interop","version":"1"}}`)
		_, err := fmt.Fprintln(c.input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		must.Succeed(t, err)
		return c
	}
}

func TestOAuthWithTypeScriptSDK1(t *testing.T) { testSDK(t, "@modelcontextprotocol/sdk", "1.32.3") }

func TestOAuthWithTypeScriptSDK2(t *testing.T) { testSDK(t, "@modelcontextprotocol/client", "2.6.0") }

func testSDK(t *testing.T, npmPackage, version string) {
	const callback = "http://127.0.0.1:" + callbackPort + "/callback"
	major, _, _ := strings.Cut(version, ".")
	peer.Meet(t, "TypeScript SDK "+major+", by OAuth", version)
	modules, node := filepath.Join(peer.NPM(t, npmPackage+"@"+version), "node_modules"), peer.Node(t)
	logInEachWay(t, callback, func(t *testing.T, s *site, document string) *client {
		home := t.TempDir()
		must.Succeed(t, os.CopyFS(home, os.DirFS("testdata")))
		must.Succeed(t, os.Rename(filepath.Join(home, "sdk"+major+".mts"), filepath.Join(home, "sdk.mts")))
		must.Succeed(t, os.Symlink(modules, filepath.Join(home, "node_modules")))
		args := []string{"client.mts", s.url + "/mcp", callback}
		if document != "" {
			args = append(args, document)
		}
		return startClient(t, s.command(t, home, node, "node", args...))
	})
}

// logInEachWay has a client register directly, register through Caddy, and bring a metadata document through Caddy.
func logInEachWay(t *testing.T, callback string, launch launcher) {
	caddy := installCaddy(t)
	if !rig.Isolated(t) {
		return
	}
	maker := publish(t, "Published client", callback)
	s := startSite(t, fmt.Sprintf("fetch: {allow: [%q]}", maker.host), rig.Env("SSL_CERT_FILE="+maker.root), shortLife)
	s.AddTerminal("kitchen").Stop() // the owner chooses among paired rooms
	browser := owner.Open(t, s.Hub, publicName)
	life := func(document, shown string) func(*testing.T) {
		return func(t *testing.T) { live(t, s, browser.For(t), launch(t, s, document), shown) }
	}
	t.Run("direct", life("", toThisDevice))
	s.goPublic(t, caddy)
	t.Run("proxied", life("", toThisDevice))
	t.Run("document", life(maker.url, "published by "+maker.host))
}

// outlast waits until the hub refuses an access token.
func (s *site) outlast(t *testing.T, kept tokens) {
	wait.For(t, "the access token to expire", func() bool { return s.status(t, "/mcp", kept.Access) == http.StatusUnauthorized })
}

// live follows a client from its login to its revocation.
func live(t *testing.T, s *site, browser *owner.Browser, c *client, shown string) {
	c.switchOn("kitchen")
	if asked := browser.Approve(c.screen.NextURL(t), "ada", "kitchen"); !strings.Contains(asked, shown) {
		t.Errorf("want %q in the page:\n%s", shown, asked)
	}
	c.answer(done)
	c.switchOn("hall")
	c.answer("PERMISSION_DENIED")

	// The access token really runs out, and the second time the hub has restarted too.
	for _, meanwhile := range []func(){func() {}, func() { s.Restart() }} {
		before := c.tokens()
		meanwhile()
		s.outlast(t, before)
		c.switchOn("kitchen")
		c.answer(done)
		if after := c.tokens(); after.Access == before.Access || after.Refresh == before.Refresh {
			t.Error("the client's tokens were not replaced")
		}
	}

	var grants []access.Token
	s.Run("token", "list", "--json").JSON(&grants)
	if len(grants) != 1 || grants[0].User != "ada" || grants[0].LastUsed.IsZero() {
		t.Fatalf("the tokens are %+v", grants)
	}
	if logins := strings.Count(c.screen.String(), "/oauth/authorize?"); logins != 1 {
		t.Errorf("the client asked for %d logins", logins)
	}
	s.Run("token", "revoke", grants[0].ID).OK()
	calls := strings.Count(s.Log(), "msg=call ")
	c.switchOn("kitchen")
	c.screen.NextURL(t) // its refresh was refused, so it wants a person again
	if strings.Count(s.Log(), "msg=call ") != calls {
		t.Error("a revoked client's call was run")
	}
}
