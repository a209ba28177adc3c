package google

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/dev/oauthtest"
	"comstar/internal/protocol/health"
)

func open(t testing.TB) (*Accounts, *oauthtest.Server) {
	server := oauthtest.New(t)
	for _, variable := range server.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return Open(t.TempDir()), server
}

func says(t *testing.T, err error, words ...string) {
	t.Helper()
	if len(words) == 0 && err != nil {
		t.Fatal(err)
	}
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want %q in it", err, word)
		}
	}
}

func TestALinkChecksStateConsentAndScopes(t *testing.T) {
	accounts, server := open(t)
	begin := func() *Link {
		link, err := accounts.google.Begin()
		says(t, err)
		t.Cleanup(link.Close)
		return link
	}
	link, other := begin(), begin()
	says(t, link.Redirected(server.Consent(other.URL, "tenant")), "another attempt")
	says(t, link.Redirected(link.URL), "no code")
	says(t, link.Redirected(` "`+server.Consent(link.URL, "resident")+"\"\r"))
	if grant, err := link.Wait(t.Context()); grant != (Grant{"refresh-resident", "resident@example.com", "sample-client"}) {
		t.Errorf("got %v, %v", grant, err)
	}
	for words, address := range map[string]string{
		"left out gmail.send": server.Consent(other.URL, "tenant", "gmail.send"),
		"access_denied":       "/?error=access_denied&state=" + other.state,
		"invalid_grant":       "/?code=stale&state=" + other.state,
	} {
		says(t, other.Redirected(address))
		_, err := other.Wait(t.Context())
		says(t, err, words)
	}
	_, err := FromEnv(func(string) string { return "" }).Begin()
	says(t, err, "GOOGLE_CLIENT_ID")
}

func TestTokenFiles(t *testing.T) {
	accounts, _ := open(t)
	_, err := accounts.Env("resident")
	says(t, err, "not linked", "comstar google link resident")
	says(t, accounts.Save("Resident", Grant{RefreshToken: "one"}))
	path := filepath.Join(accounts.dir, "resident.json")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Fatalf("the file is %v, %v", info, err)
	}
	says(t, os.WriteFile(path, []byte(`{"refresh_token":"two","client":"tv","updated_at":1750000000}`), 0o600))
	if env, err := accounts.Env("resident"); env["GOOGLE_REFRESH_TOKEN"] != "two" || !slices.Equal(accounts.Users(), []string{"resident"}) {
		t.Errorf("a file with no version gave %v, %v", env, err)
	}
	for words, text := range map[string]string{"upgrade comstar": `{"version":2,"refresh_token":"x"}`, "damaged": `{"refresh_`} {
		says(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := accounts.Env("resident")
		says(t, err, words)
		says(t, accounts.Save("resident", Grant{RefreshToken: "new"}), words)
		says(t, accounts.Remove("resident"), words)
		if now, _ := os.ReadFile(path); string(now) != text || accounts.Users() != nil {
			t.Errorf("the file is now %s, and the users %v", now, accounts.Users())
		}
	}
	says(t, accounts.Save("Guest", Grant{RefreshToken: "x"}), "stands for anyone")
	says(t, accounts.Save("unknown", Grant{RefreshToken: "x"}), "stands for anyone")
	says(t, accounts.Remove("tenant"), "no Google account")
}

func TestEachUserHasAFileOfTheirOwnInTheFolder(t *testing.T) {
	accounts, _ := open(t)
	rapid.Check(t, func(t *rapid.T) {
		user := rapid.StringMatching(`[aB._/\\@-]{0,6}`).Draw(t, "user")
		if path, _, err := accounts.read(user); err == nil && (filepath.Dir(path) != accounts.dir || filepath.Base(path) != strings.ToLower(user)+".json") {
			t.Fatalf("%q has the file %s", user, path)
		}
	})
}

func TestADeadTokenIsNamedAndNotTriedAgain(t *testing.T) {
	accounts, server := open(t)
	for token, c := range map[string]struct {
		oauthtest.Refusal
		words []string
	}{
		"good":    {},
		"outage":  {Refusal: oauthtest.Refusal{Status: 503, Code: "backend_error"}},
		"client":  {oauthtest.Refusal{Status: 401, Code: "invalid_client"}, []string{"GOOGLE_CLIENT_SECRET"}},
		"either":  {oauthtest.Refusal{Status: 400, Code: "invalid_grant", Description: "Token has been expired or revoked."}, []string{"expired", "revoked", "google link resident"}},
		"revoked": {oauthtest.Refusal{Status: 400, Code: "invalid_grant", Description: "Token has been revoked."}, []string{"resident was revoked"}},
	} {
		says(t, accounts.Save("resident", Grant{RefreshToken: token}))
		server.Refuse(token, c.Refusal)
		_, err := accounts.Env("resident")
		says(t, err)
		before := server.Refreshes()
		says(t, accounts.Explain(t.Context(), "resident", "get_events"), c.words...)
		says(t, accounts.Explain(t.Context(), "resident", "get_events"), c.words...)
		_, err = accounts.Env("resident")
		if dead, asked := c.Code == "invalid_grant", server.Refreshes()-before; dead != (err != nil) || dead != (asked == 1) {
			t.Errorf("%s: asked %d times, and then Env gave %v", token, asked, err)
		}
	}
}

func TestEachTokenIsRefreshedByItsOwnClient(t *testing.T) {
	t.Setenv("GOOGLE_DESKTOP_CLIENT_ID", "desktop-client")
	t.Setenv("GOOGLE_DESKTOP_CLIENT_SECRET", "desktop-secret")
	accounts, _ := open(t)
	says(t, os.Mkdir(accounts.dir, 0o700))
	for members, want := range map[string]string{
		`"client":"tv"`:                  "sample",
		`"email":""`:                     "sample",
		`"client":" Desktop"`:            "desktop",
		`"client":"desktop","version":1`: "sample",
		`"client":"desktop","version":1,"client_id":"sample-client"`:  "sample",
		`"client":"desktop","version":1,"client_id":"desktop-client"`: "desktop",
	} {
		says(t, os.WriteFile(filepath.Join(accounts.dir, "ada.json"), []byte(`{"refresh_token":"r",`+members+`}`), 0o600))
		env, err := accounts.Env("ada")
		if env["GOOGLE_CLIENT_ID"] != want+"-client" || env["GOOGLE_CLIENT_SECRET"] != want+"-secret" {
			t.Errorf("%s gave %v, %v", members, env, err)
		}
		if want == "desktop" { // which the stand-in does not know
			says(t, accounts.Explain(t.Context(), "ada", "get_events"), "GOOGLE_DESKTOP_CLIENT_SECRET")
		} else {
			says(t, accounts.Explain(t.Context(), "ada", "get_events"))
		}
	}
	link, err := accounts.google.Begin()
	says(t, err)
	defer link.Close()
	if !strings.Contains(link.URL, "client_id=desktop-client") {
		t.Errorf("a link goes to %s", link.URL)
	}
}

func TestATokenWithoutGmailIsNamed(t *testing.T) {
	accounts, server := open(t)
	says(t, accounts.Save("ada", Grant{RefreshToken: "from-a-tv"}))
	server.Limit("from-a-tv", "calendar", "drive.file")
	says(t, accounts.Explain(t.Context(), "ada", "gmail_list_emails"), "lacks gmail.readonly, gmail.send, drive", "google link ada")
	says(t, accounts.Explain(t.Context(), "ada", "calendar_list_events"))
	if found := accounts.check(t.Context(), "google ada", "ada"); found.State != health.Warning || !strings.Contains(found.Detail, "gmail") {
		t.Errorf("doctor found %+v", found)
	}
}

func FuzzRedirected(f *testing.F) {
	f.Add("http://127.0.0.1:1/?state=right&code=4%2Fa#")
	f.Add("?state=wrong&code=a")
	f.Fuzz(func(t *testing.T, address string) {
		link := &Link{state: "right"}
		if emailIn(address); link.Redirected(address) == nil && !strings.Contains(address, "right") && !strings.Contains(address, "%") {
			t.Errorf("took %q without its state", address)
		}
	})
}
