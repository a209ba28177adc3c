package caller

import (
	"strings"
	"testing"
)

func TestNamesAtAndOverTheirLimits(t *testing.T) {
	for over := range 2 {
		if _, err := CheckRoom(strings.Repeat("é", 40+over)); (err != nil) != (over == 1) {
			t.Errorf("a room, %d over: %v", over, err)
		}
		if _, err := UserID(strings.Repeat("a", 64+over)); (err != nil) != (over == 1) {
			t.Errorf("a user, %d over: %v", over, err)
		}
	}
}
