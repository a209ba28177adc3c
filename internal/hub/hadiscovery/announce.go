package hadiscovery

import (
	"context"
	"fmt"
	"strings"
	"time"

	"comstar/internal/hub/fetch"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	announceKey     = "announce"
	maxAnnouncement = 4 << 10 // bytes
	// announcementLife runs from its arrival, and includes waiting for earlier ones and saying it.
	announcementLife = 2 * time.Minute
)

// announcementOf plays a message that is only a URL, and speaks any other.
func announcementOf(payload []byte) (tool.Call, error) {
	if len(payload) > maxAnnouncement {
		return tool.Call{}, fmt.Errorf("an announcement has at most %d bytes", maxAnnouncement)
	}
	text := strings.TrimSpace(string(payload))
	if fetch.IsURL(text) {
		return callOf(terminal.MediaPlay, arguments{URL: text, Announce: true})
	}
	return callOf(terminal.Speak, arguments{Text: text})
}

// runAnnouncements is apart from runRoom, so that the volume can be changed during one.
func (l *link) runAnnouncements(ctx context.Context, r *room) {
	for {
		select {
		case c := <-r.announcements:
			l.execute(ctx, r, c)
		case <-ctx.Done():
			return
		}
	}
}
