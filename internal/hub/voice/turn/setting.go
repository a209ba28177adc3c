package turn

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// now is the time in the room.
func (e *exchange) now() time.Time {
	if e.Zone == nil {
		return time.Now()
	}
	return time.Now().In(e.Zone(e.who.Here))
}

// setting is the system prompt.
func (e *exchange) setting(now time.Time) string {
	const format = "%s\n\nYou are speaking aloud with %s in the room %s. It is %s. " +
		"Answer briefly, in plain sentences, in the language whose ISO code is %q."
	return strings.TrimSpace(fmt.Sprintf(format, e.room.Prompt, e.who.User, e.who.Here, clock(now), e.talk.Language()))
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
