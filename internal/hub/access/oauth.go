package access

import "comstar/internal/hub/hubdb"

// An OAuthClient is the program that a token was granted to by OAuth.
type OAuthClient struct {
	Name        string `json:"name"`        // its own claim
	Destination string `json:"destination"` // the host, or the app's scheme, that the approval was sent to
	Audience    string `json:"audience"`    // the path that it may call, with those below it
}

// IDOf returns the id of the token with this secret, or "".
func (t *Tokens) IDOf(secret string) string {
	if live := t.find(secret); live != nil {
		return live.ID
	}
	return ""
}

// End revokes the token with this secret, if there is one, of the hub's own accord.
func (t *Tokens) End(secret, why string) error {
	live := t.remove(t.IDOf(secret))
	if live == nil {
		return nil
	}
	live.revoke(errRevoked)
	change := live.change(hubdb.TokenRevoked, live.hash, hubdb.FromHub)
	change.Why = why
	return t.store.Revoke(change)
}
