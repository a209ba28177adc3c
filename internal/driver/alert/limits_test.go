package alert

import (
	"strconv"
	"testing"
)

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
