package oauth_test

import (
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/oauth"
)

func TestLoggingIn(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *client)
	}{
		{"the official SDK finds its way from a 401", theSDKLogsIn},
		{"a grant is listed, and revoked with its streams", listedAndRevoked},
		{"a replayed code ends its grant", replayedCode},
		{"a code is bound to its client, verifier and redirect", boundCode},
		{"a token is bound to its audience", boundAudience},
		{"refresh tokens rotate", rotation},
		{"a confidential client needs its secret", confidentialClient},
		{"a client logs out", logOut},
		{"a program chooses its port, and an app its scheme", nativeRedirects},
		{"a bad request is refused", badRequests},
		{"a bad registration is refused", badRegistrations},
		{"only the owner approves, and nothing by default", onlyTheOwnerApproves},
		{"pages of other sites reach OAuth, and known ones MCP", crossOrigin},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, newOwner(t, hub).register()) })
	}
	for _, prefix := range []string{"csa1_", "csr1_", "cst_"} {
		if strings.Contains(hub.Log(), prefix) {
			t.Errorf("the log holds a secret that begins with %s", prefix)
		}
	}
}

func theSDKLogsIn(t *testing.T, c *client) {
	for _, path := range []string{"/mcp", "/mcp/client.terminal"} {
		handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
			DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
				Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "SDK", RedirectURIs: []string{callback}},
			},
			Client: &http.Client{Transport: c.http.Transport},
			AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
				sent := c.answer(c.get(args.URL)).sent()
				return &auth.AuthorizationResult{Code: sent.Get("code"), State: sent.Get("state"), Iss: sent.Get("iss")}, nil
			},
		})
		must.Succeed(t, err)
		transport := &mcp.StreamableClientTransport{
			Endpoint: c.hub.URL + path, OAuthHandler: handler, HTTPClient: &http.Client{Transport: c.http.Transport},
		}
		if names := rig.Connect(t, transport, "2026-07-28", nil).Names(); len(names) == 0 {
			t.Errorf("%s lists no tool", path)
		}
	}
}

func listedAndRevoked(t *testing.T, c *client) {
	got := c.login("user", "Sitter", "reach", "rooms", "rooms", "Hall", "expires", "30m")
	grant := c.grants("sitter")[0]
	if grant.OAuth.Name != "Notes" || grant.OAuth.Destination != "app.invalid" || grant.Rooms[0] != "hall" || got.ExpiresIn > 30*60 {
		t.Errorf("the grant is %+v for %+v, and its access token lasts %d s", grant, grant.OAuth, got.ExpiresIn)
	}
	if list := c.hub.Run("token", "list").OK(); !strings.Contains(list, "Notes (OAuth, app.invalid)") {
		t.Errorf("the tokens are\n%s", list)
	}
	c.call("/mcp/client.terminal/kitchen", got, http.StatusForbidden)
	headers := []string{"Authorization: Bearer " + got.Access, "Accept: text/event-stream", "Mcp-Protocol-Version: 2025-11-25"}
	stream := rig.Open(t, http.MethodGet, c.hub.URL+"/mcp", "", headers...) //nolint:bodyclose // closed by Open's cleanup
	c.hub.Run("token", "revoke", grant.ID).OK()
	if _, err := io.ReadAll(stream.Body); err != nil || stream.StatusCode != http.StatusOK {
		t.Errorf("the stream, with HTTP %d, ended with %v", stream.StatusCode, err)
	}
	c.call("/mcp", got, http.StatusUnauthorized)
	c.refused(got.refreshing(), "invalid_grant")
}

func replayedCode(_ *testing.T, c *client) {
	code := c.code(c.request("resource", "", "state", "", "scope", "openid anything"))
	got := c.exchange(code)
	c.refused(with(code, "code_verifier", verifier+"x"), "invalid_grant")
	c.call("/mcp", got, http.StatusOK)

	c.refused(code, "invalid_grant")
	c.call("/mcp", got, http.StatusUnauthorized)
	c.refused(got.refreshing(), "invalid_grant")
	c.hub.WaitLog(`revoked a token.*code was used twice`)
}

func boundCode(_ *testing.T, c *client) {
	code := c.code(c.request())
	c.register().refused(code, "invalid_grant")
	c.refused(with(code, "code_verifier", ""), "invalid_grant")
	c.refused(with(code, "code_verifier", c.request().Get("code_challenge")), "invalid_grant")
	c.refused(with(code, "redirect_uri", callback+"/other"), "invalid_grant")
	c.refused(with(code, "resource", "https://other.invalid/mcp"), "invalid_target")
	c.refused(with(code, "grant_type", "client_credentials"), "unsupported_grant_type")
	c.refused(with(code, "padding", strings.Repeat("x", 16<<10)), "invalid_request")
	c.call("/mcp", c.exchange(code), http.StatusOK)
}

func boundAudience(t *testing.T, c *client) {
	const terminal = "/mcp/client.terminal"
	got := c.exchange(c.code(c.request("resource", strings.ToUpper(c.hub.URL)+terminal)))
	c.call(terminal, got, http.StatusOK)
	for _, other := range []string{"/mcp", "/mcp/vision", terminal + "2"} {
		c.call(other, got, http.StatusUnauthorized)
	}
	c.refused(with(got.refreshing(), "resource", c.hub.URL+"/mcp"), "invalid_target")

	c.exchange(c.code(c.request("resource", c.hub.URL+terminal+"/Hall"), "user", "one-room"))
	if rooms := c.grants("one-room")[0].Rooms; len(rooms) != 1 || rooms[0] != "hall" {
		t.Errorf("a grant for one room's URL has the rooms %v", rooms)
	}

	whole := c.login()
	c.call(terminal, whole, http.StatusOK)
	c.call("/mcp", c.exchange(with(whole.refreshing(), "resource", c.hub.URL+terminal)), http.StatusUnauthorized)
	rig.HTTP(t, http.MethodGet, c.hub.URL+"/metrics", "", "Authorization: Bearer "+whole.Access).Want(http.StatusUnauthorized)
	c.call("/mcp/"+whole.Access, whole, http.StatusNotFound) // and not into the log
	c.call("/mcp", tokens{Access: whole.Refresh}, http.StatusUnauthorized)
	c.refused(tokens{Refresh: whole.Access}.refreshing(), "invalid_grant")
}

func rotation(_ *testing.T, c *client) {
	first := c.login()
	c.register().refused(first.refreshing(), "invalid_grant")
	var answers [4]tokens
	var together sync.WaitGroup
	for i := range answers {
		together.Go(func() { answers[i] = c.exchange(first.refreshing()) })
	}
	together.Wait()
	var last tokens
	for _, answer := range answers {
		c.call("/mcp", answer, http.StatusOK)
		last = c.exchange(answer.refreshing())
	}
	c.refused(first.refreshing(), "invalid_grant")
	c.call("/mcp", last, http.StatusUnauthorized)
	c.refused(last.refreshing(), "invalid_grant")
}

func confidentialClient(t *testing.T, c *client) {
	answer := c.tryRegister(rig.Args{"redirect_uris": []string{callback}}).Want(http.StatusCreated)
	if answer.Decode(c); !answer.Has(`{"client_secret_expires_at": 0}`) {
		t.Errorf("the registration is %s", answer.Body)
	}
	code := c.code(c.request("redirect_uri", ""))
	(&client{c.owner, c.ID, ""}).refused(code, "invalid_client")
	(&client{c.owner, c.ID, c.Secret + "x"}).refused(code, "invalid_client")
	basic := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(c.ID+":"+c.Secret))
	got := (&client{owner: c.owner}).exchange(code, basic)
	c.call("/mcp", c.exchange(got.refreshing()), http.StatusOK)
}

func logOut(_ *testing.T, c *client) {
	one, other := c.login(), c.login()
	c.post("/oauth/revoke", form("token", "unknown")).Want(http.StatusOK)
	c.register().post("/oauth/revoke", form("token", one.Refresh)).Want(http.StatusBadRequest)
	c.call("/mcp", one, http.StatusOK)

	c.post("/oauth/revoke", form("token", one.Refresh)).Want(http.StatusOK)
	c.call("/mcp", one, http.StatusUnauthorized)
	c.call("/mcp", other, http.StatusOK)
	c.post("/oauth/revoke", form("token", other.Access)).Want(http.StatusOK)
	c.refused(other.refreshing(), "invalid_grant")
}

func nativeRedirects(_ *testing.T, c *client) {
	c = c.register("http://127.0.0.1/back?x=1", "org.example.notes:/back")
	for _, redirect := range []string{"http://127.0.0.1:9/back?x=1", "org.example.notes:/back"} {
		c.call("/mcp", c.exchange(c.code(c.request("redirect_uri", redirect))), http.StatusOK)
	}
}

func badRequests(t *testing.T, c *client) {
	const program = "http://127.0.0.1:9/back"
	c = c.register(program)
	for _, bad := range [][3]string{
		{"code_challenge", "", "invalid_request"},
		{"code_challenge_method", "plain", "invalid_request"},
		{"response_type", "token", "unsupported_response_type"},
		{"resource", "https://other.invalid/mcp", "invalid_target"},
		{"resource", c.hub.URL + "/metrics", "invalid_target"},
		{"resource", c.hub.URL + "/mcp/../metrics", "invalid_target"},
	} {
		c.open(c.request(bad[0], bad[1])).want(http.StatusBadRequest, bad[2])
		sent := c.open(c.request(bad[0], bad[1], "redirect_uri", program)).sent()
		if sent.Get("error") != bad[2] || sent.Get("iss") != c.hub.URL || !sent.Has("state") {
			t.Errorf("for %q, the program was sent %v", bad, sent)
		}
	}
	for _, redirect := range []string{"", callback + "/", callback + "?x", "https://app.invalid:8/callback", program + "2"} {
		c.open(c.request("redirect_uri", redirect)).want(http.StatusBadRequest, "not one that the client registered")
	}
	c.open(c.request("client_id", c.ID[:len(c.ID)-4])).want(http.StatusBadRequest, "not from this hub")
	twice := c.request()
	twice.Add("redirect_uri", program)
	c.open(twice).want(http.StatusBadRequest, "given twice")

	longest := strings.Repeat("s", oauth.MaxQuery-len(c.request("state", "s").Encode())+1)
	c.open(c.request("state", longest)).want(http.StatusOK, "")
	c.open(c.request("state", longest+"s")).want(http.StatusBadRequest, "is over")
}

func badRegistrations(t *testing.T, c *client) {
	good := []string{callback}
	for _, bad := range []struct {
		metadata rig.Args
		code     string
	}{
		{rig.Args{}, "invalid_redirect_uri"},
		{rig.Args{"redirect_uris": []string{callback, "javascript:alert(1)"}}, "invalid_redirect_uri"},
		{rig.Args{"redirect_uris": callback}, "invalid_client_metadata"},
		{rig.Args{"redirect_uris": []string{callback + strings.Repeat("x", 1100)}}, "invalid_client_metadata"},
		{rig.Args{"redirect_uris": good, "logo_uri": strings.Repeat("x", 16<<10)}, "invalid_client_metadata"},
		{rig.Args{"redirect_uris": good, "token_endpoint_auth_method": "private_key_jwt"}, "invalid_client_metadata"},
		{rig.Args{"redirect_uris": good, "grant_types": []string{"client_credentials"}}, "invalid_client_metadata"},
	} {
		wantError(t, c.tryRegister(bad.metadata).Want(http.StatusBadRequest), bad.code)
	}
	large := rig.Args{"redirect_uris": []string{callback + strings.Repeat("x", 990)}, "logo_uri": strings.Repeat("x", 14<<10)}
	c.tryRegister(large).Want(http.StatusCreated)
}

func onlyTheOwnerApproves(t *testing.T, c *client) {
	asking := c.open(c.request())
	if policy := asking.header.Get("Content-Security-Policy"); !strings.Contains(policy, "frame-ancestors 'none'") {
		t.Errorf("the page can be framed: %s", policy)
	}
	const user = "unapproved"
	stranger := newStranger(t, c.hub)
	stranger.open(c.request()).want(http.StatusUnauthorized, "Log in to approve")
	stranger.answer(asking, "user", user).want(http.StatusUnauthorized, "")
	c.answer(asking, "user", user, "csrf", "").want(http.StatusForbidden, "")
	c.answer(asking, "user", user, "request", c.ID).want(http.StatusBadRequest, "start again")
	c.answer(asking, "user", user, "reach", "").want(http.StatusUnprocessableEntity, "choose what")
	c.answer(asking, "user", user, "reach", "rooms").want(http.StatusUnprocessableEntity, "at least one room")
	c.answer(asking, "user", user, "rooms", "hall").want(http.StatusUnprocessableEntity, "both everything and")
	c.answer(asking, "user", user, "agent", "absent").want(http.StatusUnprocessableEntity, "no agent")
	if sent := c.answer(asking, "user", user, "answer", "deny").sent(); sent.Get("error") != "access_denied" || sent.Has("code") {
		t.Errorf("a denial sent %v", sent)
	}
	if grants := c.grants(user); len(grants) > 0 {
		t.Errorf("nothing was approved, yet there is %+v", grants)
	}
	c.login("user", user, "reach", "guest")
	if grant := c.grants(user)[0]; !grant.Guest || grant.Expires.IsZero() {
		t.Errorf("a guest's grant is %+v", grant)
	}
}

func crossOrigin(t *testing.T, c *client) {
	const allow, foreign, known = "Access-Control-Allow-Origin", "Origin: https://app.invalid", "http://localhost:6274"
	for _, path := range []string{"/.well-known/oauth-protected-resource/mcp", "/oauth/register", "/oauth/token"} {
		if answer := rig.HTTP(t, http.MethodOptions, c.hub.URL+path, "", foreign).Want(http.StatusNoContent); answer.Header.Get(allow) != "*" {
			t.Errorf("%s answers %v", path, answer.Header)
		}
	}
	rig.HTTP(t, http.MethodOptions, c.hub.URL+"/mcp", "", foreign).Want(http.StatusForbidden)
	rig.HTTP(t, http.MethodOptions, c.hub.URL+"/mcp", "", "Origin: "+known).Want(http.StatusNoContent)
	header := c.hub.Post("/mcp", "", ping, "Origin: "+known).Want(http.StatusUnauthorized).Header
	if header.Get(allow) != known || !strings.Contains(header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate") {
		t.Errorf("a known page cannot read its 401: %v", header)
	}
}
