package bridge

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"comstar/internal/yamlfile"
)

// refusalShown is how long a refused ticket is on the screen of a terminal that works without it.
const refusalShown = 5 * time.Minute

// readNotice takes up the first 400 characters of the configuration's notice_file, if it is there.
func (b *bridge) readNotice() {
	if b.config.NoticeFile == "" {
		return
	}
	text, _ := yamlfile.Read(b.config.NoticeFile)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.link.system = fmt.Sprintf("%.400s", strings.Join(strings.Fields(string(text)), " "))
}

func (b *bridge) retireRefusal(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := &b.link.ticket; b.link.online && !t.refused.IsZero() && now.Sub(t.refused) > refusalShown {
		t.stale = true
	}
}

// screenNotice needs b.mu.
func (b *bridge) screenNotice() string {
	if b.link.ticket.stale {
		return cmp.Or(b.link.system, b.link.notice)
	}
	return cmp.Or(b.link.system, b.advice())
}

// advice says what someone has to do for the link's sake, if anything. The caller holds b.mu.
func (b *bridge) advice() string {
	advice := cmp.Or(b.link.ticket.advice, b.link.notice)
	if advice == "" && b.identity.Pairing == nil {
		return "Not paired yet. `comstar invite ROOM` on the hub makes a ticket for this terminal."
	}
	return advice
}
