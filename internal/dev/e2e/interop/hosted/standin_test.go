package hosted

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"comstar/internal/dev/must"
	"comstar/internal/dev/oauthtest"
)

func TestTheStandInKeepsTheWorkspaceContract(t *testing.T) {
	self, err := os.Executable()
	must.Succeed(t, err)
	bin := t.TempDir()
	must.Succeed(t, os.Symlink(self, bin+"/workspace-mcp"))
	google, apis := oauthtest.New(t), &googleAPIs{}
	server := httptest.NewServer(apis)
	defer server.Close()
	hub := host(t, example(t, "workspace_mcp")+"env_from: [APIS]", bin, append(google.Env(), houseZone, "APIS="+server.URL)...)
	workspaceContract(t, hub, google, apis, func() {})
}

// serveStandIn imitates workspace-mcp: each tool requires a mailbox, and finds that mailbox's token in a folder.
func serveStandIn() {
	server := mcp.NewServer(&mcp.Implementation{Name: "google_workspace", Version: "1"}, nil)
	schema := json.RawMessage(`{"type":"object","properties":{"user_google_email":{"type":"string"}},"required":["user_google_email"]}`)
	for _, name := range []string{"search_gmail_messages", "get_events", "search_drive_files", "send_gmail_message"} {
		listing := &mcp.Tool{Name: name, InputSchema: schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name != "send_gmail_message"}}
		server.AddTool(listing, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var args map[string]string
			_ = json.Unmarshal(request.Params.Arguments, &args)
			text, err := askGoogle(ctx, name, args)
			if err != nil {
				text = fmt.Sprintf("Error calling tool '%s': Cannot initiate OAuth flow - callback server unavailable", name)
			}
			return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func askGoogle(ctx context.Context, name string, args map[string]string) (string, error) {
	var credential struct {
		Token  string `json:"refresh_token"`
		URL    string `json:"token_uri"`
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	data, _ := os.ReadFile(filepath.Join(os.Getenv("WORKSPACE_MCP_CREDENTIALS_DIR"), args["user_google_email"]+".json"))
	if err := json.Unmarshal(data, &credential); err != nil {
		return "", err
	}
	config := oauth2.Config{ClientID: credential.ID, ClientSecret: credential.Secret, Endpoint: oauth2.Endpoint{TokenURL: credential.URL}}
	mail := fmt.Sprintf("To: %s\nFrom: %s\n\n%s", args["to"], args["user_google_email"], args["body"])
	method, path, body := http.MethodGet, "/gmail/v1/users/me/messages", ""
	switch name {
	case "get_events":
		path = "/calendar/v3/calendars/primary/events?timeMin=" + url.QueryEscape(args["time_min"])
	case "search_drive_files":
		path = "/drive/v3/files"
	case "send_gmail_message":
		method, path, body = http.MethodPost, path+"/send", fmt.Sprintf(`{"raw":%q}`, base64.URLEncoding.EncodeToString([]byte(mail)))
	}
	request, _ := http.NewRequestWithContext(ctx, method, os.Getenv("APIS")+path, strings.NewReader(body))
	response, err := config.Client(ctx, &oauth2.Token{RefreshToken: credential.Token}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}
