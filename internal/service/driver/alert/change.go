package alert

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

const (
	maxMessage = 200 // characters
	// maxEntries bounds the store where any room may be named.
	maxEntries = 4096
)

var idPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9._:-]{0,63}$`) })

// A change is a trigger or a clear, checked.
type change struct {
	request     driver.Request
	id, message string   // a clear has no message
	rooms       []string // keys, or just all
}

func readChange(request driver.Request) (change, error) {
	text := func(name string) string {
		value, _ := request.Arguments[name].(string)
		return strings.Join(strings.Fields(value), " ")
	}
	c := change{request: request, id: strings.ToLower(text("id"))}
	if request.Method.Name == "trigger" {
		c.message = "Alert"
		if _, declared := request.Method.Input.Find("message"); declared {
			c.message = text("message")
		}
		if c.message == "" || utf8.RuneCountInString(c.message) > maxMessage {
			return c, tool.Faultf(tool.InvalidParams, "message takes 1 to %d characters", maxMessage)
		}
		c.id = cmp.Or(c.id, fmt.Sprintf("%.4x", sha256.Sum256([]byte(c.message))))
	}
	if c.id != "" && !idPattern().MatchString(c.id) {
		return c, tool.Faultf(tool.InvalidParams, "id takes up to 64 of a-z, 0-9, dot, colon, - and _, such as smoke")
	}
	room := cmp.Or(text("room"), caller.AllRooms)
	if caller.RoomKey(room) == caller.AllRooms {
		c.rooms = request.Caller.Rooms
		if len(c.rooms) == 0 {
			c.rooms = []string{caller.AllRooms}
		}
		return c, nil
	}
	key, err := caller.CheckRoom(room)
	if err != nil {
		return c, tool.Faultf(tool.InvalidParams, "room takes all, or up to 40 letters, digits, spaces, - and _")
	}
	c.rooms = []string{key}
	return c, nil
}

// An effect is what a change has ended.
type effect struct {
	cleared int   // alerts, counted by id
	dropped board // to make room
}

func (c change) applyTo(b board) (board, effect) {
	var done effect
	var ended []string
	for _, room := range c.rooms {
		if c.message == "" {
			var ids []string
			b, ids = b.clear(c.id, room)
			ended = append(ended, ids...)
		} else {
			var dropped board
			b, dropped = b.trigger(entry{ID: c.id, Message: c.message, Room: room, Since: time.Now().UTC().Truncate(time.Second)})
			done.dropped = append(done.dropped, dropped...)
		}
	}
	if len(b) > maxEntries {
		done.dropped = append(done.dropped, b[maxEntries:]...)
		b = b[:maxEntries]
	}
	slices.Sort(ended)
	done.cleared = len(slices.Compact(ended))
	return b, done
}
