package alert

import (
	"strconv"
	"strings"
	"testing"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

func TestAMessageAtAndOverItsLength(t *testing.T) {
	trigger := driver.Method{Name: "trigger", Input: tool.Fields{{Name: "message", Type: tool.String}}}
	for over := range 2 {
		request := driver.Request{Method: trigger, Arguments: tool.Values{"message": strings.Repeat("é", 200+over)}}
		if _, err := readChange(request); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

func TestAlertsAtAndOverTheirCount(t *testing.T) {
	for over := range 2 {
		standing := make(board, 4095+over)
		for i := range standing {
			standing[i] = entry{ID: "smoke", Room: strconv.Itoa(i)}
		}
		next, done := change{id: "leak", message: "leak", rooms: []string{"hall"}}.applyTo(standing)
		if len(next) != 4096 || next[0].ID != "leak" || len(done.dropped) != over {
			t.Errorf("%d over: %d stand, and %v were dropped", over, len(next), done.dropped)
		}
	}
}

func TestAFullRoomLeavesOthersTheirAlerts(t *testing.T) {
	var b board
	for _, room := range []string{"hall", "attic", "all"} {
		for i := range maxStanding + 1 {
			var dropped board
			b, dropped = b.trigger(entry{ID: room + strconv.Itoa(i), Room: room, Message: "smoke"})
			oldest := len(dropped) == 1 && dropped[0].ID == room+"0"
			if (i < maxStanding && dropped != nil) || (i == maxStanding && !oldest) {
				t.Fatalf("alert %d in %s dropped %v", i+1, room, dropped)
			}
		}
	}
}
