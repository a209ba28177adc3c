package console

import (
	"strings"
	"testing"
)

func TestRoomsStayInOrderAsTheyComeAndGo(t *testing.T) {
	var order roomOrder
	for _, step := range []struct{ rooms, want string }{
		{"", ""},
		{"room_10 zen room_2", "room_2 room_10 zen"},
		{"zen room_10 room_2", "room_2 room_10 zen"},
		{"zen room_2", "room_2 zen"},
		{"zen étage room_2", "étage room_2 zen"},
		{"room_10 zen étage", "étage room_10 zen"},
	} {
		var rooms []*roomCard
		for key := range strings.FieldsSeq(step.rooms) {
			rooms = append(rooms, &roomCard{Key: key})
		}
		var keys []string
		for _, room := range order.sorted(rooms) {
			keys = append(keys, room.Key)
		}
		if got := strings.Join(keys, " "); got != step.want {
			t.Errorf("%q became %q, want %q", step.rooms, got, step.want)
		}
	}
}
