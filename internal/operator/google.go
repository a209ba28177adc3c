package operator

import "comstar/internal/workspace"

// The commands for Google accounts.
const (
	LinkGoogle     Command[GoogleLink, None]          = "google/link"
	UnlinkGoogle   Command[string, None]              = "google/unlink"
	GoogleAccounts Command[None, []workspace.Account] = "google/list"
)

// A GoogleLink gives the hub a user's new grant.
type GoogleLink struct {
	User  string
	Grant workspace.Grant
}
