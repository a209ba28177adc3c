package alert

import (
	"strconv"
	"strings"
	"testing"

	"comstar/internal/driver"
	"comstar/internal/tool"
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
		if _, _, err := (change{id: "leak", message: "leak", rooms: []string{"hall"}}).applyTo(standing); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

func TestAFullRoomLeavesOthersTheirAlerts(t *testing.T) {
	var b board
	for _, room := range []string{"hall", "attic", "all"} {
		for i := range maxStanding + 1 {
			next, err := b.trigger(entry{ID: room + strconv.Itoa(i), Room: room, Message: "smoke"})
			if (err != nil) != (i == maxStanding) {
				t.Fatalf("alert %d in %s: %v", i+1, room, err)
			} else if err == nil {
				b = next
			}
		}
	}
}
