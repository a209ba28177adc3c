package hub

import (
	"context"

	"comstar/internal/hub/media"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

func (h *hub) openMedia() {
	h.media = &media.Player{
		Fetch: &h.fetch, Link: h.fleet.Link, Log: h.Log,
		Config:  func() *media.Config { return &h.setup.Load().config.Media },
		Private: func() []string { return h.hosted.PrivatePaths() },
	}
}

// callTerminal is for the everyday wordings, which need no token. They name stations, and never a URL.
func (h *hub) callTerminal(ctx context.Context, call tool.Call) (tool.Result, error) {
	if call.Tool == terminal.MediaPlay.Name {
		return tool.Set{h.media.Tool()}.Call(ctx, call)
	}
	return h.fleet.Call(ctx, call)
}
