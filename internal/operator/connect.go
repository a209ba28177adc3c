package operator

import (
	"comstar/internal/access"
	"comstar/internal/connect"
)

// Connect makes a token for a client.
const Connect Command[Connection, connect.Setup] = "connect"

// A Connection names a client, and what it may reach.
type Connection struct {
	Client string
	Grant  access.Grant // with no user, the client's id is the user
	URL    string       // where the client finds the hub; optional
}
