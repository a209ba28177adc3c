package access

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/hint"
)

// A Move takes the tokens that name a room to its new key. It does nothing until it is written and applied.
type Move struct {
	rooms map[*liveToken][]string
}

// Move refuses if a token names the new key and not the old, since it would gain the room.
func (t *Tokens) Move(from, to string) (Move, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	move := Move{rooms: map[*liveToken][]string{}}
	var gaining []string
	for _, live := range t.byHash {
		rooms := slices.Clone(live.rooms())
		if i := slices.Index(rooms, from); i >= 0 {
			rooms[i] = to
			move.rooms[live] = sortedSet(rooms)
		} else if slices.Contains(rooms, to) && !live.expired {
			gaining = append(gaining, fmt.Sprintf("%s (%s)", live.ID, live.User))
		}
	}
	if len(gaining) > 0 {
		slices.Sort(gaining)
		return Move{}, hint.Add(fmt.Errorf("these tokens name %s already, and would gain the room: %.500s", to, strings.Join(gaining, ", ")),
			"choose another name, or first end them with `comstar token revoke ID`")
	}
	return move, nil
}

// Len is how many tokens it changes.
func (m Move) Len() int { return len(m.rooms) }

// Write is part of fleet.Passenger.
func (m Move) Write(tx *sql.Tx) error {
	for live, rooms := range m.rooms {
		list, _ := json.Marshal(rooms)
		_, err := tx.Exec("UPDATE tokens SET record = CAST(json_set(CAST(record AS TEXT), '$.rooms', json(?)) AS BLOB) WHERE hash = ?",
			string(list), live.hash)
		if err != nil {
			return err
		}
	}
	return nil
}

// Apply is part of fleet.Passenger. Open requests go on.
func (m Move) Apply() {
	for live, rooms := range m.rooms {
		live.moved.Store(&rooms)
	}
}

// change is Token's, with the rooms that it reaches now.
func (live *liveToken) change(action hubdb.Action, hash hubdb.ID, by hubdb.Source) hubdb.Change {
	token := live.Token
	token.Rooms = live.rooms()
	return token.change(action, hash, by)
}

// rooms are those that the token reaches now.
func (live *liveToken) rooms() []string {
	if moved := live.moved.Load(); moved != nil {
		return *moved
	}
	return live.Rooms
}
