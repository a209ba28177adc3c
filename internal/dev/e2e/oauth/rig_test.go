// Package oauth_test logs clients in to a real hub. The approval page meets a browser in package console_test.
package oauth_test

import (
	"cmp"
	"encoding/json"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/access"
	"comstar/internal/hub/operator"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	callback = "https://app.invalid/callback"
	verifier = "a-verifier-of-at-least-forty-three-characters"
	ping     = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
)

// form makes values of names and texts in turn.
func form(pairs ...string) url.Values { return with(url.Values{}, pairs...) }

// with returns a copy with these values changed. An empty one is removed.
func with(values url.Values, pairs ...string) url.Values {
	values = maps.Clone(values)
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
		if pairs[i+1] == "" {
			values.Del(pairs[i])
		}
	}
	return values
}

// An owner is a browser that follows redirects only within the hub.
type owner struct {
	t    *testing.T
	hub  *rig.Hub
	http *http.Client
}

func newStranger(t *testing.T, hub *rig.Hub) *owner {
	jar, _ := cookiejar.New(nil)
	return &owner{t, hub, &http.Client{
		Jar: jar, Timeout: wait.Patience, Transport: &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(r *http.Request, _ []*http.Request) error {
			if r.URL.Host != hub.Address() {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}}
}

func newOwner(t *testing.T, hub *rig.Hub) *owner {
	o := newStranger(t, hub)
	login, err := operator.ConsoleLink.Send(t.Context(), hub.Data, operator.None{})
	must.Succeed(t, err)
	o.get(login.URL).want(http.StatusOK, "")
	return o
}

type page struct {
	t      *testing.T
	status int
	header http.Header
	text   string
}

func (o *owner) read(response *http.Response, err error) page {
	o.t.Helper()
	must.Succeed(o.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must.Succeed(o.t, err)
	return page{o.t, response.StatusCode, response.Header, html.UnescapeString(string(body))}
}

func (o *owner) get(url string) page {
	o.t.Helper()
	return o.read(o.http.Get(url)) //nolint:bodyclose // read closes it
}

func (o *owner) open(request url.Values) page {
	o.t.Helper()
	return o.get(o.hub.URL + "/oauth/authorize?" + request.Encode())
}

func (p page) want(status int, words string) page {
	p.t.Helper()
	if p.status != status || !strings.Contains(p.text, words) {
		p.t.Fatalf("got HTTP %d, want %d and %q: %s", p.status, status, words, p.text)
	}
	return p
}

// sent returns what a redirect tells the client.
func (p page) sent() url.Values {
	p.t.Helper()
	to, err := url.Parse(p.want(http.StatusSeeOther, "").header.Get("Location"))
	must.Succeed(p.t, err)
	return to.Query()
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`)

// answer approves everything for the user resident, but for these changes to the form.
func (o *owner) answer(asking page, changes ...string) page {
	o.t.Helper()
	fields := form("answer", "approve", "user", "resident", "reach", "all")
	for _, field := range hiddenField.FindAllStringSubmatch(asking.text, -1) {
		fields.Set(field[1], field[2])
	}
	return o.read(o.http.PostForm(o.hub.URL+"/console/oauth", with(fields, changes...))) //nolint:bodyclose // read closes it
}

// A client speaks OAuth by hand, so that it can get it wrong.
type client struct {
	*owner `json:"-"`
	ID     string `json:"client_id"`
	Secret string `json:"client_secret"`
}

func (o *owner) tryRegister(metadata rig.Args) rig.Response {
	o.t.Helper()
	body, _ := json.Marshal(metadata)
	return rig.HTTP(o.t, http.MethodPost, o.hub.URL+"/oauth/register", string(body))
}

func (o *owner) register(redirects ...string) *client {
	o.t.Helper()
	c := &client{owner: o}
	metadata := rig.Args{"client_name": "Notes", "redirect_uris": append(redirects, callback), "token_endpoint_auth_method": "none"}
	o.tryRegister(metadata).Want(http.StatusCreated).Decode(c)
	return c
}

func (c *client) request(changes ...string) url.Values {
	return with(form("response_type", "code", "client_id", c.ID, "redirect_uri", callback, "state", "a&b=c d", "resource", c.hub.URL+"/mcp",
		"code_challenge", oauth2.S256ChallengeFromVerifier(verifier), "code_challenge_method", "S256"), changes...)
}

// code has the owner approve a request, and returns the form that redeems the code.
func (c *client) code(request url.Values, choices ...string) url.Values {
	c.t.Helper()
	sent := c.answer(c.open(request).want(http.StatusOK, "Let this client in?"), choices...).sent()
	if sent.Get("state") != request.Get("state") || sent.Get("iss") != c.hub.URL {
		c.t.Fatalf("the client was sent %v", sent)
	}
	return form("grant_type", "authorization_code", "code", sent.Get("code"), "code_verifier", verifier,
		"redirect_uri", request.Get("redirect_uri"), "resource", request.Get("resource"))
}

func (c *client) post(path string, fields url.Values, headers ...string) rig.Response {
	c.t.Helper()
	fields = with(fields, "client_id", c.ID, "client_secret", c.Secret)
	return rig.HTTP(c.t, http.MethodPost, c.hub.URL+path, fields.Encode(), append(headers, "Content-Type: application/x-www-form-urlencoded")...)
}

type tokens struct {
	Access    string `json:"access_token"`
	Refresh   string `json:"refresh_token"`
	ExpiresIn int    `json:"expires_in"`
}

func (got tokens) refreshing() url.Values {
	return form("grant_type", "refresh_token", "refresh_token", got.Refresh)
}

func (c *client) exchange(fields url.Values, headers ...string) (got tokens) {
	c.t.Helper()
	c.post("/oauth/token", fields, headers...).Want(http.StatusOK).Decode(&got)
	return got
}

func (c *client) login(choices ...string) tokens {
	c.t.Helper()
	return c.exchange(c.code(c.request(), choices...))
}

func (c *client) refused(fields url.Values, code string) {
	c.t.Helper()
	status := map[string]int{"invalid_client": http.StatusUnauthorized}[code]
	wantError(c.t, c.post("/oauth/token", fields).Want(cmp.Or(status, http.StatusBadRequest)), code)
}

func wantError(t *testing.T, response rig.Response, code string) {
	t.Helper()
	var refusal struct{ Error string }
	if response.Decode(&refusal); refusal.Error != code {
		t.Fatalf("got %s, want %s", response.Body, code)
	}
}

func (o *owner) call(path string, got tokens, status int) {
	o.t.Helper()
	o.hub.Post(path, got.Access, ping).Want(status)
}

// grants lists a user's tokens.
func (o *owner) grants(user string) (grants []access.Token) {
	o.t.Helper()
	all, err := operator.Tokens.Send(o.t.Context(), o.hub.Data, operator.None{})
	must.Succeed(o.t, err)
	for _, token := range all {
		if token.User == user {
			grants = append(grants, token)
		}
	}
	return grants
}
