// Package tokens_test follows tokens, tickets and pairings through the real programs.
package tokens_test

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/access"
	"comstar/internal/protocol/tool"
)

func TestMain(m *testing.M) { rig.Main(m) }

func tokensOf(hub *rig.Hub) (tokens []access.Token) {
	hub.Run("token", "list", "--json").JSON(&tokens)
	return tokens
}

// editStore changes a stopped hub's store.
func editStore(t *testing.T, hub *rig.Hub, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(hub.Data, "hub.db"))
	must.Succeed(t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	must.Succeed(t, err)
}

func TestAllowIsCheckedStoredAndListed(t *testing.T) {
	t.Parallel()
	dir := rig.Files(t, map[string]string{"agent.yaml": `
mcp:
  services:
    - {builtin: home.security, backend: {type: simulated}}
    - {builtin: vehicle.media, backend: {type: simulated}}
`})
	hub := rig.StartHub(t, rig.Flags("--config", filepath.Join(dir, "agent.yaml")))
	for _, command := range [][]string{{"token", "create", "ada"}, {"connect", "cursor"}} {
		run := func(flags ...string) rig.Output { return hub.Run(slices.Concat(command, flags)...) }
		run("--allow", "home.security").Fails(2, "--allow needs --rooms")
		run("--rooms", "hall", "--allow", "home.securty").Fails(1, "the nearest is home.security")
		run("--rooms", "hall", "--allow", "vehicle.media,Home.Security", "--allow", "vehicle.media").OK()
	}
	hub.Restart()
	if list := hub.Run("token", "list").OK(); len(tokensOf(hub)) != 2 || strings.Count(list, "home.security,vehicle.media") != 2 {
		t.Errorf("the tokens are\n%s", list)
	}
}

func TestAnAnonymousUsersTokenIsAGuests(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	secrets := []string{hub.Token("guest"), hub.Token("Unknown"), hub.Run("connect", "open-webui", "--user", "guest").OK()}
	watcher := hub.Token("guest", "--metrics")
	requireGuests := func() {
		t.Helper()
		for _, secret := range secrets {
			hub.Connect("/mcp", secret).Call("volume_get", nil).Fails(tool.PermissionDenied)
		}
		rig.HTTP(t, http.MethodGet, hub.URL+"/metrics", "", "Authorization: Bearer "+watcher).Want(http.StatusOK)
	}
	requireGuests()

	hub.Stop()
	editStore(t, hub, "UPDATE tokens SET record = json_set(CAST(record AS TEXT), '$.guest', json('false'))") // as earlier releases stored them
	hub.Start()
	requireGuests()
}
