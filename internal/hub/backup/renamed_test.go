package backup

import "testing"

func TestATerminalReplacedAfterARenameGetsTheBackupsName(t *testing.T) {
	both := comparison{backup: &roster{}, old: &roster{}, sameHub: true}
	rooms := &both.old.rooms
	rooms.Put(rooms.Renaming("kitchen", "galley")...)
	rooms.Put(rooms.Renaming("hall", "porch")...)
	rooms.Put(rooms.Founding("hall")...)
	for room, want := range map[string]string{"galley": "kitchen", "porch": "hall", "study": "study", "hall": ""} {
		if got, named := both.inBackupsNames(pairingRow{room: room}); named != (want != "") || (named && got.room != want) {
			t.Errorf("%s became %q, %v", room, got.room, named)
		}
	}
}
