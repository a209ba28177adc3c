package backup

import (
	"slices"

	"comstar/internal/protocol/caller"
)

// A restore gives each room the name that it has in the backup, since that is the one which the backup's tokens name.

// inBackupsNames returns one of the old data's pairings under the name that the backup has for its room.
// It reports false if the backup has none, as for a new room that took a renamed one's name.
func (c comparison) inBackupsNames(p pairingRow) (_ pairingRow, named bool) {
	id := c.old.rooms.ID(p.room)
	key := c.backup.rooms.Key(id)
	if key != caller.RoomKey(key) || c.backup.rooms.ID(key) != id {
		return p, false
	}
	if key != p.room {
		p.room, p.name = key, key
	}
	return p, true
}

// warnOfRenames names each room whose name the restore changes.
func (c *carry) warnOfRenames(both comparison) {
	if !both.sameHub {
		return
	}
	first := len(c.Warnings)
	for _, x := range both.old.live {
		if p, named := both.inBackupsNames(x.pairing); x.kind == pairingKind && named && p.room != x.pairing.room {
			c.warnf("the backup calls the room %s %s; to undo that, start the hub and run `comstar rename %[2]s %[3]q`",
				x.pairing.room, p.room, x.pairing.name)
		}
	}
	slices.Sort(c.Warnings[first:])
}
