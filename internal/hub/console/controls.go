package console

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const screenTimeout = 10 * time.Second

func (c *Console) screen(w http.ResponseWriter, r *http.Request, _ *pass) {
	ctx, cancel := context.WithTimeout(r.Context(), screenTimeout)
	defer cancel()
	result, _ := c.admin.Screenshot(ctx, asOperator(), r.PathValue("room"))
	for _, block := range result.Parts().Content {
		if block.MIMEType == "image/png" {
			w.Header().Set("Content-Type", "image/png")
			_, _ = w.Write(block.Data)
			return
		}
	}
	http.Error(w, "the terminal gave no picture", http.StatusBadGateway)
}

// control calls one of a room's client.terminal tools.
func (c *Console) control(r *http.Request) (outcome, error) {
	texts := argumentTexts(r)
	texts["room"] = r.PathValue("room")
	parts, err := c.call(r.Context(), asOperator(), terminal.ID, r.PathValue("tool"), texts)
	key := caller.RoomKey(r.PathValue("room"))
	if err != nil {
		result := failure(err)
		if tool.AsFault(err, tool.DeviceError).Code == tool.Unavailable && !c.online(key) {
			result.While = "offline-" + key
		}
		return result, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), stateTimeout)
	defer cancel()
	c.admin.RereadRoom(ctx, key) // or the control would spring back for a moment
	var answer struct{ Muted bool }
	if sounds := r.PathValue("tool") != "volume_mute"; sounds && json.Unmarshal(parts.Structured, &answer) == nil && answer.Muted {
		return outcome{Text: "Nobody could hear that: the speaker is muted, or at 0%.", While: "silent-" + key}, nil
	}
	return outcome{}, nil
}

func (c *Console) online(key string) bool {
	paired, _ := c.admin.Terminal(key)
	return paired.Online
}
