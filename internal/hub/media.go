package hub

import (
	"comstar/internal/hub/media"
)

func (h *hub) openMedia() {
	h.media = &media.Player{
		Fetch: &h.fetch, Link: h.fleet.Link, Log: h.Log,
		Config:  func() *media.Config { return &h.setup.Load().config.Media },
		Private: func() []string { return h.hosted.PrivatePaths() },
	}
}
