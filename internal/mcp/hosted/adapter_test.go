//go:build unix

package hosted

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/tool"
)

func TestAdaptersRewriteArguments(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	const npm, pypi, own = "mcp-server-google-workspace", "workspace-mcp", `"user_google_email":"ada@example.com"}`
	for _, c := range []struct{ adapter, tool, given, want string }{
		{npm, "gmail_list_emails", `{}`, `{"maxResults":10}`},
		{npm, "gmail_search_emails", `{"maxResults":40}`, `{"maxResults":40}`},
		{npm, "calendar_list_events", `{"date":"2026-07-01"}`, `{"date":"2026-07-01T00:00:00-04:00"}`},
		{npm, "calendar_list_events", `{"date":"2026-01-01"}`, `{"date":"2026-01-01T00:00:00-05:00"}`},
		{npm, "calendar_list_events", `{"date":"soon"}`, `{"date":"soon"}`},
		{npm, "gmail_send_email", `{"body":"Note: hi","to":"me"}`, `{"body":"\nNote: hi","to":"me"}`},
		{npm, "gmail_send_email", `{"to":["me","bo@example.me","me@example.com"]}`, `{"to":"me, bo@example.ME, ME@example.com"}`},
		{npm, "gmail_send_email", `{"to":["james@example.com"]}`, `{"to":["james@example.com"]}`},
		{pypi, "get_events", `{"time_min":"2026-07-01T09:30"}`, `{"time_min":"2026-07-01T09:30:00-04:00",` + own},
		{pypi, "get_events", `{"time_min":"2026-07-01T09:30:00Z"}`, `{"time_min":"2026-07-01T09:30:00Z",` + own},
		{pypi, "manage_focus_time", `{"time_min":"2026-07-01","timezone":"UTC"}`, `{"time_min":"2026-07-01","timezone":"UTC",` + own},
		{pypi, "get_events", `{"userGoogleEmail":" Ada@example.com"}`, `{` + own},
		{pypi, "get_events", `{"user_google_email":["bob@example.com"]}`, `{` + own},
	} {
		call := adaptedCall{args: rpc.Members([]byte(c.given)), zone: zone, account: map[string]string{userEmail: "ada@example.com", clientID: "c"}}
		call.Name = c.tool
		err := adapters[c.adapter].arguments(&call)
		if got := string(rpc.Object(call.args)); got != c.want || err != nil {
			t.Errorf("%s %s became %s, %v; want %s", c.tool, c.given, got, err, c.want)
		}
	}
}

func TestTheSmallerDefaultIsListed(t *testing.T) {
	listings, _ := tool.ReadListings([]json.RawMessage{
		[]byte(`{"name":"gmail_list_emails","inputSchema":{"type":"object","properties":{"maxResults":{"default":50},"query":{}}}}`),
	})
	listed := string((&target{adapter: "mcp-server-google-workspace"}).adaptListings(listings)[0].JSON())
	if !strings.Contains(listed, `"default":10`) || strings.Contains(listed, "50") || !strings.Contains(listed, "query") {
		t.Errorf("the list is %s", listed)
	}
}

func TestACredentialIsNamedAsPythonQuotesIt(t *testing.T) {
	for email, name := range map[string]string{"a.b+c@example.com": "a.b%2Bc@example.com.json", "../a b@c": "..%2Fa%20b@c.json"} {
		folder := t.TempDir()
		_, err := prepareWorkspaceMCP(folder, map[string]string{userEmail: email})
		if info, missing := os.Stat(filepath.Join(folder, name)); err != nil || missing != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v, %v", email, info, missing, err)
		}
	}
}

func TestAnAdapterMustBeKnownAndPerUser(t *testing.T) {
	for text, want := range map[string]string{"adapter: other": ":3: adapter takes", "adapter: workspace-mcp": "needs requires_tokens"} {
		if _, report := load(t, "id: p\ncommand: [a]\n"+text); !strings.Contains(fmt.Sprint(report.Err()), want) {
			t.Errorf("%q gave %v; want %q", text, report.Err(), want)
		}
	}
}

func TestAChildGetsTheOAuthClientOnlyIfItsFileListsIt(t *testing.T) {
	listsID := target{perUser: true, env: []string{clientID + "=the-hubs"}}
	got := listsID.accountEnv(map[string]string{refreshToken: "r", clientID: "i", clientSecret: "s", tokenURL: "u"})
	if slices.Sort(got); !slices.Equal(got, []string{clientID + "=i", refreshToken + "=r"}) {
		t.Errorf("the child gets %q", got)
	}
}
