package turn

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// setting is the system prompt.
func (e *exchange) setting(now time.Time) string {
	return strings.TrimSpace(fmt.Sprintf("%s\n\nYou are speaking aloud with %s in the room %s. It is %s. Answer briefly, in plain sentences.",
		e.room.Prompt, e.who.User, e.who.Here, clock(now)))
}

// clock gives the zone both ways, since a calendar takes a time with no offset for UTC, and next month's offset may differ.
func clock(now time.Time) string {
	zone := now.Location().String()
	if zone == "Local" {
		zone, _ = os.Readlink("/etc/localtime")
	}
	if _, name, isPath := strings.Cut(zone, "zoneinfo/"); isPath {
		zone = name
	}
	if zone == "" || strings.HasPrefix(zone, "/") {
		zone = now.Format("MST")
	}
	return fmt.Sprintf("%s in the time zone %s (UTC%s)", now.Format("Monday 2 January 2006, 15:04"), zone, now.Format("-07:00"))
}
