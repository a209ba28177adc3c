package oauth

import (
	"context"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"comstar/internal/hub/connect"
)

const (
	secureHub = "https://hub.invalid"
	plainHub  = "http://hub.invalid"
)

// destinations are as a hub on plain HTTP judges them. The zero value is a refusal.
var destinations = map[string]Destination{
	"https://App.invalid:8/cb?x=1":       {Site, "app.invalid:8"},
	"https://localhost.app.invalid/":     {Site, "localhost.app.invalid"},
	"http://localhost:3000/cb":           {Loopback, "localhost:3000"},
	"http://[::1]/cb":                    {Loopback, "[::1]"},
	"notes://app.invalid/cb":             {App, "notes:"},
	"http://192.168.1.5:3000/cb":         {Network, "192.168.1.5:3000"},
	"http://chat.local/cb":               {Network, "chat.local"},
	"http://chat/cb":                     {Network, "chat"},
	"http://app.invalid/cb":              {},
	"http://192.0.2.1/cb":                {},
	"http://3221225985/cb":               {},
	"https://good.invalid@app.invalid/":  {},
	`https://app.invalid\.good.invalid/`: {},
	"https://аpp.invalid/":               {},
	"https://%D0%B0pp.invalid/":          {},
	"https://app.invalid/cb#":            {},
	"https:app.invalid":                  {},
	"//app.invalid/cb":                   {},
	"JavaScript:alert(1)":                {},
	" javascript:alert(1)":               {},
	"data:text/html,x":                   {},
}

func TestWhereAnApprovalMayGo(t *testing.T) {
	for redirect, want := range destinations {
		if got, refused := destinationOf(redirect, plainHub); got != want || (refused == nil) == (want == Destination{}) {
			t.Errorf("%s goes to %+v, with %v", redirect, got, refused)
		}
		if _, refused := destinationOf(redirect, secureHub); want.Place == Network && refused == nil {
			t.Errorf("a hub with TLS would send a code to %s", redirect)
		}
	}
}

func FuzzRedirect(f *testing.F) {
	for redirect := range destinations {
		f.Add(redirect, strings.Replace(redirect, "3000", "1", 1))
	}
	f.Fuzz(func(t *testing.T, registered, asked string) {
		to, refused := destinationOf(asked, secureHub)
		if refused != nil || !sameRedirect(registered, asked) {
			return
		}
		if asked != registered && to.Place != Loopback {
			t.Errorf("%q passes for %q", asked, registered)
		}
		request := Request{Redirect: asked, Issuer: secureHub}
		if sent, err := url.Parse(request.Denial()); err != nil || !strings.Contains(sent.RawQuery, "error=access_denied") {
			t.Errorf("%q is sent %v: %v", asked, sent, err)
		}
	})
}

func TestTheIssuerIsOnlyANameOfTheHubs(t *testing.T) {
	certificate := &x509.Certificate{DNSNames: []string{"certified.invalid", "*.wild.invalid"}}
	s := &Server{Options: Options{Hosts: []string{"allowed.invalid"}, Site: connect.Site{Certificate: certificate}}}
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP("192.0.2.1")})
	for reached, want := range map[string]string{
		"http://localhost:9":            "http://localhost:9",
		"http://192.0.2.1:8770":         "http://192.0.2.1:8770",
		"http://Allowed.invalid:80":     "http://allowed.invalid",
		"https://certified.invalid:443": "https://certified.invalid",
		"https://a.wild.invalid":        "",
		"http://192.0.2.2:8770":         "",
		"http://other.invalid":          "",
	} {
		r := httptest.NewRequestWithContext(ctx, http.MethodPost, reached+"/mcp", nil)
		if got, _ := s.issuer(r); got != want || (s.Challenge(r) == "") != (want == "") {
			t.Errorf("reached as %s, the issuer is %q and the challenge %q", reached, got, s.Challenge(r))
		}
	}
}

func TestANameIsOneShortLine(t *testing.T) {
	for name, want := range map[string]string{
		" Notes\r\n\x1b[2J\u202eapp ":  "Notes [2J app",
		strings.Repeat("é", maxName+1): strings.Repeat("é", maxName),
	} {
		if got := tidyName(name); got != want {
			t.Errorf("%q becomes %q", name, got)
		}
	}
}

func TestWhatADocumentMustSay(t *testing.T) {
	const id, good = "https://app.invalid/c", `"client_name": "Notes", "redirect_uris": ["notes:/"]`
	for members, ok := range map[string]bool{
		good: true,
		good + `, "jwks": {}, "token_endpoint_auth_method": "none"`:                                                   true,
		good + `, "token_endpoint_auth_method": "private_key_jwt", "token_endpoint_auth_methods_supported": ["none"]`: true,
		good + `, "token_endpoint_auth_method": "client_secret_post"`:                                                 false,
		`"client_name": "Notes"`:       false,
		`"redirect_uris": ["notes:/"]`: false,
		good + ",":                     false,
	} {
		if _, refused := parseDocument(id, []byte(`{"client_id": "`+id+`", `+members+`}`)); (refused == nil) != ok {
			t.Errorf("%s gives %v", members, refused)
		}
	}
}
