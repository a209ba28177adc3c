package tokens_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"comstar/internal/dev/rig"
)

func TestAccessThatEnds(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	for _, bad := range []string{"", "0", "tonight", "3651d"} {
		hub.Run("token", "create", "sam", "--expires="+bad).Fails(2, "such as 90m, 12h or 7d, or never")
	}
	hub.Run("token", "create", "visitor", "--guest").Fails(0, "It expires at")
	hub.Token("lodger", "--guest", "--expires", "never")
	secretURL := hub.Run("connect", "home-assistant", "--expires", "1s").OK()
	watcher := hub.Token("prometheus", "--metrics", "--expires", "1s")
	lent := hub.Token("sam", "--expires", "5s")

	stream := rig.Open(t, http.MethodGet, hub.URL+"/mcp", "", "Authorization: Bearer "+lent, "Mcp-Session-Id: s")
	defer stream.Body.Close()
	file := backUp(t, hub)
	if _, err := io.ReadAll(stream.Body); err != nil || stream.StatusCode != http.StatusOK {
		t.Fatalf("the stream had status %d, and ended with %v", stream.StatusCode, err)
	}
	hub.WaitLog(`msg="a token expired" audit=access by=hub token=\w+ user=sam`)
	hub.Stop()
	hub.Run("restore", "--force", file).OK()
	editStore(t, hub, "UPDATE tokens SET expires = expires + 600000, remaining = 600000") // as a clock set back would see it
	hub.Start()

	for _, refusal := range []rig.Response{
		hub.Post("/mcp", lent, ping).Want(http.StatusUnauthorized),
		rig.HTTP(t, http.MethodPost, secretURL, ping).Want(http.StatusNotFound),
		rig.HTTP(t, http.MethodGet, hub.URL+"/metrics", "", "Authorization: Bearer "+watcher).Want(http.StatusUnauthorized),
	} {
		if !strings.Contains(string(refusal.Body), "this token expired at") {
			t.Errorf("the hub said %s", refusal.Body)
		}
	}
	if header := hub.Post("/mcp", lent, ping).Header.Get("WWW-Authenticate"); !strings.Contains(header, `error_description="this token expired`) {
		t.Errorf("the challenge is %s", header)
	}
	if list := hub.Run("token", "list").OK(); strings.Count(list, "expired") != 3 || strings.Count(list, "never") != 1 {
		t.Errorf("the tokens are\n%s", list)
	}
}
