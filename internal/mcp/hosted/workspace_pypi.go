package hosted

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"comstar/internal/protocol/tool"
)

// This file is the adapter for PyPI's workspace-mcp.

// mailbox is the argument by which its tools choose among the accounts in its folder of credentials.
const mailbox = "user_google_email"

// workspaceMCPCredential is a file in that folder. The server refreshes the token itself.
type workspaceMCPCredential struct {
	RefreshToken string   `json:"refresh_token"`
	TokenURL     string   `json:"token_uri"`
	ClientID     string   `json:"client_id"`
	ClientSecret string   `json:"client_secret"`
	Scopes       []string `json:"scopes"`
}

// prepareWorkspaceMCP gives the child a folder of credentials that holds one account.
// It does not set USER_GOOGLE_EMAIL, which the server would copy into the tool list that all users share.
func prepareWorkspaceMCP(folder string, account map[string]string) ([]string, error) {
	credential, _ := json.Marshal(workspaceMCPCredential{
		RefreshToken: account[refreshToken], TokenURL: account[tokenURL],
		ClientID: account[clientID], ClientSecret: account[clientSecret], Scopes: strings.Fields(account[tokenScopes]),
	})
	name := strings.NewReplacer("%40", "@", "+", "%20").Replace(url.QueryEscape(account[userEmail])) // as Python quotes it
	if err := os.WriteFile(filepath.Join(folder, name+".json"), credential, 0o600); err != nil {
		return nil, fmt.Errorf("give it the user's token: %w", err)
	}
	return []string{
		"WORKSPACE_MCP_CREDENTIALS_DIR=" + folder,
		// Its log is never rotated, and these would otherwise gather in HOME.
		"WORKSPACE_MCP_LOG_DIR=" + filepath.Join(folder, "logs"),
		"WORKSPACE_ATTACHMENT_DIR=" + filepath.Join(folder, "attachments"),
		"WORKSPACE_MCP_LOG_LEVEL=WARNING",
		"WORKSPACE_MCP_DISABLE_LOCAL_FILES=true",
		// When a token fails, it listens for a browser, and has no switch against that. But it binds an IPv4 socket
		// to this address, which cannot succeed, and then begins no sign-in. Port 0 keeps it from probing port 8000.
		"WORKSPACE_MCP_BASE_URI=http://[::1]",
		"WORKSPACE_MCP_PORT=0",
		// These need that listener.
		"WORKSPACE_MCP_DISABLED_TOOLS=start_google_auth,get_drive_file_download_url,get_gmail_attachment_content,download_chat_attachment",
	}, nil
}

func hideMailbox(listing tool.Listing) tool.Listing {
	if !listing.Takes(mailbox) {
		return listing
	}
	return withProperty(listing, mailbox, nil)
}

// workspaceMCPArguments names the caller's own mailbox. It refuses another, or the caller would take their own mail for someone else's.
func workspaceMCPArguments(c *adaptedCall) error {
	own := c.account[userEmail]
	switch {
	case own == "":
		return tool.Faultf(tool.Unavailable, "the Google token of %s has no email address, which workspace-mcp needs", c.user).
			WithHint("run `comstar google link %s`", c.user)
	case c.account[clientID] == "":
		return tool.Faultf(tool.Unavailable, "the hub has no OAuth client").
			WithHint("set GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET in the hub's environment, and restart it")
	}
	for name := range c.args {
		if !strings.EqualFold(strings.ReplaceAll(name, "_", ""), "userGoogleEmail") { // it takes camelCase too
			continue
		}
		named := strings.TrimSpace(c.text(name))
		if named != "" && named != "me" && !strings.EqualFold(named, own) {
			return tool.Faultf(tool.PermissionDenied, "%s may act only in their own Google account", c.user).WithHint("leave out %s", name)
		}
		delete(c.args, name)
	}
	if c.Takes(mailbox) || c.Size() == 0 {
		c.set(mailbox, own)
	}
	if c.text("timezone") == "" {
		for _, name := range []string{"time_min", "time_max", "timeMin", "timeMax"} {
			c.addZone(name)
		}
	}
	return nil
}

// workspaceMCPFailure replaces its complaint that it cannot listen, which it makes before a tool has done anything.
func workspaceMCPFailure(text string) *tool.Fault {
	_, cause, _ := strings.Cut(text, "': ") // it follows the tool's name
	if !strings.HasPrefix(cause, "Cannot initiate OAuth flow") {
		return nil
	}
	return tool.Faultf(tool.Unavailable, "workspace-mcp could not refresh the Google token, or the token lacks this tool's scope").
		WithHint("`comstar doctor` tests the token; `comstar google link` grants only reading and sending mail, Calendar and Drive")
}
