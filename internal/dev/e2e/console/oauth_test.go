package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"comstar/internal/dev/rig"
)

func TestApprovingAClientFromAnotherSite(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.AddTerminal("hall").Stop()
	// The client's callback sends the browser on to a third origin, as hosted clients do.
	var site *httptest.Server
	site = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/callback" {
			http.Redirect(w, r, strings.Replace(site.URL, "127.0.0.1", "hub.test", 1)+"/done?"+r.URL.RawQuery, http.StatusFound)
			return
		}
		fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,"><h1>The client</h1>`)
	}))
	t.Cleanup(site.Close)
	const name = `<img src=x onerror=alert(1)>Notes`
	metadata, _ := json.Marshal(rig.Args{"client_name": name, "redirect_uris": []string{site.URL + "/callback"}, "token_endpoint_auth_method": "none"})
	var registered struct {
		ID string `json:"client_id"`
	}
	rig.HTTP(t, http.MethodPost, hub.URL+"/oauth/register", string(metadata)).Want(http.StatusCreated).Decode(&registered)
	client := oauth2.Config{ClientID: registered.ID, Endpoint: oauth2.Endpoint{AuthURL: hub.URL + "/oauth/authorize"}}
	verifier := oauth2.GenerateVerifier()

	b := openBrowser(t)
	ask := func() {
		b.open(strings.Replace(site.URL, "127.0.0.1", "hub.test", 1))
		b.until("(setTimeout(() => location = %q), true)", client.AuthCodeURL("s", oauth2.S256ChallengeOption(verifier)))
	}
	told := func() url.Values {
		b.see("h1", "The client")
		query, _ := url.ParseQuery(b.read("body", "ownerDocument.location.search.slice(1)"))
		return query
	}
	ask()
	b.see("h1", "Log in to approve")
	b.glance("oauth-login")
	b.keys("[name=code]", hub.Run("console").OK()+"\r")
	b.see("#client-name", name)
	b.see("#destination", site.Listener.Addr().String())
	b.miss("#consent :checked:not(option)")
	b.look("oauth")

	b.keys("[name=user]", "sitter")
	b.keys("[name=reach][value=rooms]", " ")
	b.press("[value=approve]")
	b.see("#problem", "at least one room")
	b.glance("oauth-problem")
	b.keys("[name=rooms][value=hall]", " ")
	b.press("[value=approve]")
	redeem := url.Values{"grant_type": {"authorization_code"}, "client_id": {client.ClientID}, "code_verifier": {verifier}, "code": told()["code"]}
	rig.HTTP(t, http.MethodPost, hub.URL+"/oauth/token", redeem.Encode(), form).Want(http.StatusOK)
	hub.WaitLog(`created a token.* by=console .*user=sitter rooms=hall oauth=`)

	ask()
	b.see("h1", "Let this client in?")
	b.press("[value=deny]")
	if answer := told(); answer.Get("error") != "access_denied" {
		t.Errorf("a denial told the client %v", answer)
	}
	b.open(hub.Run("console").OK())
	b.until("location.pathname === '/console/'") // the first request no longer waits
	b.open(hub.URL + "/console/people")
	b.see("#user-sitter", name+"” OAuth sent to 127.0.0.1")
}
