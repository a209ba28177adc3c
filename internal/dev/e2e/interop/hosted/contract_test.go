package hosted

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/oauthtest"
	"comstar/internal/dev/rig"
)

const houseZone = "TZ=America/New_York"

// workspaceContract is what holds of examples/overlay/mcp_providers/workspace_mcp.yaml, on the real server and on its stand-in.
// It calls adaRuns once ada's child runs, and before bob's does.
func workspaceContract(t *testing.T, hub *rig.Hub, google *oauthtest.Server, apis *googleAPIs, adaRuns func()) {
	const search = "workspace_search_gmail_messages"
	query := rig.Args{"query": "is:unread"}
	ada, bob, eve := hub.Connect("/mcp", hub.Token("ada")), hub.Connect("/mcp", hub.Token("bob")), hub.Connect("/mcp", hub.Token("eve"))
	listed(t, ada, "workspace") // before anyone is linked
	says(t, ada, search, query, "UNAVAILABLE", "comstar google link ada")
	for _, user := range []string{"ada", "bob", "eve"} {
		google.Link(t, hub.Data, user, false)
	}

	says(t, ada, search, query, "mail-of-ada")
	adaRuns()
	for user, client := range map[string]*rig.Client{"ada": ada, "bob": bob} {
		says(t, client, search, query, "mail-of-"+user)
		says(t, client, "workspace_search_drive_files", query, "file-of-"+user)
		says(t, client, "workspace_get_events", rig.Args{"time_min": "2026-07-01"}, user+" since 2026-07-01T00:00:00-04:00")
	}
	for _, name := range []string{"user_google_email", "userGoogleEmail"} {
		says(t, bob, search, rig.Args{"query": "a", name: "ada@example.com"}, "PERMISSION_DENIED")
		says(t, bob, search, rig.Args{"query": "a", name: "Bob@example.com"}, "mail-of-bob")
	}

	tools := listed(t, bob, "workspace")
	wantClass(t, tools["search_gmail_messages"], true)
	wantClass(t, tools["send_gmail_message"], false)
	for _, listing := range tools {
		whole, _ := json.Marshal(listing)
		if strings.Contains(string(whole), `"user_google_email"`) || strings.Contains(string(whole), "ada@") {
			t.Errorf("bob is shown a mailbox: %s", whole)
		}
	}

	mail := rig.Args{"to": "me@example.com", "subject": "Milk", "body": "Note: buy some", "idempotency_key": "once"}
	says(t, bob, "workspace_send_gmail_message", mail, "sent-1")
	says(t, bob, "workspace_send_gmail_message", mail, "sent-1")
	sent := apis.mails()
	for _, part := range []string{"by bob\n", "From: bob@example.com", "To: me@example.com", "\n\nNote: buy some"} {
		if len(sent) != 1 || !strings.Contains(strings.ReplaceAll(sent[0], "\r", ""), part) {
			t.Errorf("want one mail with %q, got %q", part, sent)
		}
	}

	// Each of these would make the server begin a sign-in of its own.
	google.Refuse("refresh-eve", oauthtest.Refusal{Status: 400, Code: "access_not_configured"})
	says(t, eve, search, query, "UNAVAILABLE", "could not refresh the Google token")
	google.Refuse("refresh-eve", oauthtest.Refusal{Status: 400, Code: "invalid_grant", Description: "Token has been revoked."})
	says(t, eve, search, query, "UNAVAILABLE", "was revoked", "comstar google link eve")

	must.Succeed(t, os.WriteFile(hub.Data+"/google/old.json", []byte(`{"refresh_token":"refresh-old","client":"tv"}`), 0o600))
	says(t, hub.Connect("/mcp", hub.Token("old")), search, query, "no email address", "comstar google link old")
	if log := hub.Log(); strings.Contains(log, "refresh-") || strings.Contains(log, "sample-secret") {
		t.Error("a secret is in the log")
	}
}
