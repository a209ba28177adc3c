package terminal

import "comstar/internal/protocol/tool"

// ListRooms is the one tool of client.terminal that takes no room. The hub runs it.
var ListRooms = tool.Spec{
	Name: "list_rooms", Traits: readOnly,
	Description: "List the rooms that you may use, whether each is online, and what works there. " +
		"A service such as the lights may know further rooms.",
	Output: tool.Fields{{Name: "rooms", Type: tool.List, Required: true, Items: tool.Fields{
		{Name: "room", Type: tool.String, Required: true},
		{Name: "online", Type: tool.Bool, Description: "Left out for a room with only a camera."},
		{Name: "screen", Type: tool.Bool}, {Name: "speaker", Type: tool.Bool}, {Name: "microphone", Type: tool.Bool},
		{Name: "camera", Type: tool.Bool, Required: true},
		{Name: "services", Type: tool.List, Items: tool.Fields{{Name: "name", Type: tool.String, Required: true}}},
	}}},
}
