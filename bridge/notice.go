package bridge

import (
	"cmp"
	"fmt"
	"strings"

	"comstar/internal/yamlfile"
)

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

// advice says what someone has to do for the link's sake, if anything. The caller holds b.mu.
func (b *bridge) advice() string {
	advice := cmp.Or(b.link.ticket.advice, b.link.notice)
	if advice == "" && b.identity.Pairing == nil {
		return "Not paired yet. `comstar invite ROOM` on the hub makes a ticket for this terminal."
	}
	return advice
}
