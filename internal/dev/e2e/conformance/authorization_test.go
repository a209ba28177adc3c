//go:build conformance

package conformance

import (
	"fmt"
	"net"
	"net/http"
	"testing"

	"comstar/internal/dev/owner"
	"comstar/internal/dev/rig"
)

// TestAuthorizationServer runs every scenario for an authorization server. Only the later suite has any.
func TestAuthorizationServer(t *testing.T) {
	if !rig.Isolated(t) {
		return
	}
	hub := rig.StartHub(t)
	browser := owner.Open(t, hub)
	for _, path := range []string{"", "/mcp", "/mcp/client.terminal"} {
		callback := rig.Reserve(t)
		_, port, _ := net.SplitHostPort(callback)
		var client struct {
			ID string `json:"client_id"`
		}
		registration := fmt.Sprintf(`{"redirect_uris":["http://%s/callback"],"token_endpoint_auth_method":"none"}`, callback)
		rig.HTTP(t, http.MethodPost, hub.URL+"/oauth/register", registration, "Content-Type: application/json").
			Want(http.StatusCreated).Decode(&client)

		dir := t.TempDir()
		flags := []string{"authorization", "--url", hub.URL, "--client-id=" + client.ID, "--port", port, "--output-dir", dir}
		if path != "" {
			flags = append(flags, "--resource", hub.URL+path)
		}
		suite, screen := suiteCommand(t, "suite-2026", flags...), &owner.Screen{}
		suite.Stdout, suite.Stderr = screen, screen
		if err := suite.Start(); err != nil {
			t.Fatal(err)
		}
		browser.Approve(screen.NextURL(t), "tester", "")
		if err := suite.Wait(); err != nil {
			t.Errorf("the suite ended with %v:\n%s", err, screen)
		}

		got := readScores(t, dir, screen.String())
		if len(got) != 2 {
			t.Errorf("the suite ran %v", got)
		}
		for scenario, checks := range got {
			for _, c := range checks {
				if c.Status != "SUCCESS" {
					t.Errorf("%s gave %v", scenario, c)
				}
			}
		}
		t.Logf("resource %-22q %s", path, got)
	}
}
