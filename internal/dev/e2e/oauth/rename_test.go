package oauth_test

import (
	"net/http"
	"testing"

	"comstar/internal/dev/rig"
	"comstar/internal/protocol/tool"
)

func TestAGrantFollowsItsRoomAndNotItsName(t *testing.T) {
	t.Parallel()
	hub := rig.StartHub(t)
	hub.AddTerminal("kitchen")
	c := newOwner(t, hub).register()
	const path = "/mcp/client.terminal/kitchen"
	byRoom := c.login("reach", "rooms", "rooms", "kitchen")
	byURL := c.exchange(c.code(c.request("resource", hub.URL+path)))
	c.call(path, byURL, http.StatusOK)

	hub.Run("rename", "kitchen", "galley").OK()
	hub.AddTerminal("kitchen")
	for _, got := range []tokens{byRoom, c.exchange(byRoom.refreshing())} {
		client := hub.Connect("/mcp", got.Access)
		client.Call("volume_get", rig.Args{"room": "galley"}).OK()
		client.Call("volume_get", rig.Args{"room": "kitchen"}).Fails(tool.PermissionDenied)
	}
	c.call(path, c.exchange(byURL.refreshing()), http.StatusForbidden)
	c.call("/mcp/client.terminal/galley", byURL, http.StatusUnauthorized)
}
