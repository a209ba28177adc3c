package bridge

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"comstar/internal/platform/yamlfile"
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
	advice := b.advice()
	if b.link.ticket.stale {
		advice = b.link.notice
	}
	notice := cmp.Or(b.link.system, advice)
	if b.settingsHealth.damaged {
		return strings.TrimSpace(damagedNotice + " " + notice)
	}
	return notice
}

// advice says what someone has to do for the link's sake, if anything. The caller holds b.mu.
func (b *bridge) advice() string {
	advice := cmp.Or(b.link.ticket.advice, b.link.notice)
	const invite = "`comstar invite ROOM` on the hub makes a ticket for this terminal."
	switch {
	case advice != "" || b.identity.Pairing != nil:
		return advice
	case b.link.keyDamaged:
		return "The stored pairing was damaged. " + invite
	}
	return "Not paired yet. " + invite
}
