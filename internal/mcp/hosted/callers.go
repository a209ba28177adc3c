package hosted

import (
	"sync"

	"comstar/internal/protocol/caller"
)

// partyOf is the same for callers who may see each other's calls: one user's own tokens. A guest stands alone.
func partyOf(who caller.Caller) string {
	if who.Guest || caller.Anonymous(who.User) {
		return "token " + who.Token
	}
	return "user " + who.User
}

// carriesCallersData reports whether a request with this method holds something that is its caller's own.
func carriesCallersData(method string) bool {
	switch method {
	case "tools/call", "prompts/get", "completion/complete", "resources/read", "resources/subscribe", "resources/unsubscribe":
		return true
	}
	return false
}

// callers are the parties whose data one run of a server has been sent. It may repeat that at any later time.
type callers struct {
	mu      sync.Mutex
	first   string
	several bool
}

func (c *callers) add(party string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.first == "" {
		c.first = party
	}
	c.several = c.several || party != c.first
}

// noneBut reports whether no other party has called.
func (c *callers) noneBut(party string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.first == "" || c.first == party && !c.several
}
