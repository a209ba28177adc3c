package oauth_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/hubdb"
)

func TestGrantsOutlastARestartAndARestore(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	c := newOwner(t, hub).register()
	kept, ended, copied := c.login(), c.login(), c.login()
	copiedLater := c.exchange(c.exchange(copied.refreshing()).refreshing())
	archive := filepath.Join(t.TempDir(), "backup.tar.gz")
	hub.Run("backup", archive).OK()

	for range 3 {
		kept = c.exchange(kept.refreshing())
	}
	c.exchange(kept.refreshing()) // its answer is lost
	c.post("/oauth/revoke", form("token", ended.Refresh)).Want(http.StatusOK)
	uncollected := c.code(c.request(), "user", "slow")
	hub.Restart()
	c.call("/mcp", kept, http.StatusOK)
	kept = c.exchange(kept.refreshing())
	c.refused(copied.refreshing(), "invalid_grant")
	c.refused(uncollected, "invalid_grant")
	if grants := c.grants("slow"); len(grants) > 0 {
		t.Errorf("a grant that no client has is listed: %+v", grants)
	}

	hub.Stop()
	before := storedClock(t, hub)
	hub.Run("restore", "--force", archive).OK()
	if after := storedClock(t, hub); after != before {
		t.Errorf("the restore took the access tokens' clock from %d to %d", before, after)
	}
	hub.Start()
	c.call("/mcp", c.exchange(kept.refreshing()), http.StatusOK)
	for _, revoked := range []tokens{ended, copiedLater} {
		c.call("/mcp", revoked, http.StatusUnauthorized)
		c.refused(revoked.refreshing(), "invalid_grant")
	}
}

func storedClock(t *testing.T, hub *rig.Hub) (reached int64) {
	db, err := hubdb.Open(filepath.Join(hub.Data, hubdb.FileName))
	must.Succeed(t, err)
	defer db.Close()
	must.Succeed(t, db.QueryRow("SELECT reached FROM oauth_clock").Scan(&reached))
	return reached
}

func TestWithAURLItAloneIsTheIssuer(t *testing.T) {
	t.Parallel()
	const public = "https://hub.invalid"
	hub := rig.StartHub(t, rig.Flags("--url", public+":443"))
	challenge := hub.Post("/mcp/a%22b", "", ping).Want(http.StatusUnauthorized).Header.Get("WWW-Authenticate")
	if !strings.HasSuffix(challenge, `resource_metadata="`+public+`/.well-known/oauth-protected-resource/mcp/a%22b"`) {
		t.Errorf("the challenge is %s", challenge)
	}
	for path, want := range map[string]string{
		"oauth-authorization-server":          `{"issuer": "` + public + `", "token_endpoint": "` + public + `/oauth/token"}`,
		"oauth-protected-resource":            `{"resource": "` + public + `", "authorization_servers": ["` + public + `"]}`,
		"oauth-protected-resource/mcp/vision": `{"resource": "` + public + `/mcp/vision"}`,
	} {
		if answer := rig.HTTP(t, http.MethodGet, hub.URL+"/.well-known/"+path, "").Want(http.StatusOK); !answer.Has(want) {
			t.Errorf("%s is %s", path, answer.Body)
		}
	}
	rig.HTTP(t, http.MethodGet, hub.URL+"/.well-known/oauth-protected-resource/metrics", "").Want(http.StatusNotFound)
	rig.HTTP(t, http.MethodGet, hub.URL+"/.well-known/oauth-authorization-server", "", "Host: other.invalid").Want(http.StatusForbidden)
}
