package console

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

const form = "Content-Type: application/x-www-form-urlencoded"

// logIn returns a session's Cookie header, and its forms' secret.
func logIn(t *testing.T, hub *rig.Hub, link string) (cookie, csrf string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	cookies := response.Cookies()
	if len(cookies) != 1 || !cookies[0].HttpOnly || cookies[0].SameSite != http.SameSiteLaxMode {
		t.Fatalf("the login answered %s with the cookies %v", response.Status, cookies)
	}
	cookie = "Cookie: " + cookies[0].Name + "=" + cookies[0].Value
	page := rig.HTTP(t, http.MethodGet, hub.URL+"/console/", "", cookie).Want(http.StatusOK)
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the content policy is %q", policy)
	}
	return cookie, string(regexp.MustCompile(`name="csrf" value="(\w+)"`).FindSubmatch(page.Body)[1])
}

func TestOnlyALinkLogsInAndOnlyOnce(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	link, token := hub.Run("console").OK(), hub.Token("resident")
	rig.HTTP(t, http.MethodHead, link, "") // as a chat program may, which must not use it up
	cookie, csrf := logIn(t, hub, link)
	rig.HTTP(t, http.MethodGet, link, "").Want(http.StatusUnauthorized)

	name, session, _ := strings.Cut(cookie, "=")
	for _, path := range []string{"", "providers", "provider?id=client.terminal", "routines", "activity", "people", "rooms/hall/screen.png"} {
		rig.HTTP(t, http.MethodGet, hub.URL+"/console/"+path, "", "Authorization: Bearer "+token, name+"="+token).Want(http.StatusUnauthorized)
	}
	hub.Post("/mcp", session, "{}", cookie).Want(http.StatusUnauthorized)
	other, _ := logIn(t, hub, hub.Run("console").OK())
	for _, path := range []string{"rooms", "rooms/hall/do/speak", "rooms/hall/remove", "call", "settle", "connect", "revoke", "unlink", "enrol", "forget", "logout"} {
		url := hub.URL + "/console/" + path
		rig.HTTP(t, http.MethodPost, url, "csrf="+csrf, form).Want(http.StatusUnauthorized)
		rig.HTTP(t, http.MethodPost, url, "", form, cookie).Want(http.StatusForbidden)
		rig.HTTP(t, http.MethodPost, url, "csrf="+csrf, form, other).Want(http.StatusForbidden)
		rig.HTTP(t, http.MethodGet, url+"?csrf="+csrf, "", cookie).Want(http.StatusMethodNotAllowed)
	}

	rig.HTTP(t, http.MethodPost, hub.URL+"/console/logout", "csrf="+csrf, form, cookie)
	rig.HTTP(t, http.MethodGet, hub.URL+"/console/", "", cookie).Want(http.StatusUnauthorized)
	rig.HTTP(t, http.MethodGet, hub.URL+"/console/", "", other).Want(http.StatusOK)
	unused := hub.Run("console").OK()
	hub.Run("console", "--logout").OK()
	rig.HTTP(t, http.MethodGet, hub.URL+"/console/", "", other).Want(http.StatusUnauthorized)
	rig.HTTP(t, http.MethodGet, unused, "").Want(http.StatusUnauthorized)

	if _, code, _ := strings.Cut(link, "="); strings.Contains(hub.Log(), code) || strings.Contains(hub.Log(), session) {
		t.Error("the log holds a login's secret")
	}
}

func TestAFormActsOnceAndOnlyWithinItsLimit(t *testing.T) {
	t.Parallel()
	device, orders := feeder(t)
	hub := rig.StartHub(t, configured(t, map[string]string{
		"feeder.yaml": feederFile, "agent.yaml": fmt.Sprintf("mcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}", device),
	}))
	cookie, csrf := logIn(t, hub, hub.Run("console").OK())
	feed := func(sending string, grams, size int) rig.Response {
		body := fmt.Sprintf("csrf=%s&provider=feeder&tool=feed&sending=%s&arg.grams=%d&padding=", csrf, sending, grams)
		return rig.HTTP(t, http.MethodPost, hub.URL+"/console/call", body+strings.Repeat("x", max(0, size-len(body))), form, cookie)
	}
	feed("a", 1, 2<<20).Want(http.StatusUnprocessableEntity) // UNKNOWN
	feed("a", 1, 2<<20).Want(http.StatusConflict)
	feed("b", 3, 2<<20+1).Want(http.StatusBadRequest)
	if orders.Load() != 1 {
		t.Errorf("the feeder got %d orders, want 1", orders.Load())
	}
}
