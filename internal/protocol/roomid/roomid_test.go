package roomid

import (
	"math/rand/v2"
	"testing"
)

func TestARoomKeepsItsIDAndSharesItWithNoOther(t *testing.T) {
	keys := []string{"a", "b", "c", "d", "e"}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var table Table
		rooms := map[string]string{} // the ids that they were founded with, by key
		for range 40 {
			key, other := keys[random.IntN(len(keys))], keys[random.IntN(len(keys))]
			switch id := rooms[key]; {
			case id == "":
				table.Put(table.Founding(key)...)
				rooms[key] = table.ID(key)
			case rooms[other] == "":
				table.Put(table.Renaming(key, other)...)
				delete(rooms, key)
				rooms[other] = id
				if table.Follow(key) != other {
					t.Fatalf("seed %d: %s leads to %s, not %s", seed, key, table.Follow(key), other)
				}
			default:
				delete(rooms, key)
			}
			for key, id := range rooms {
				if table.ID(key) != id || table.Key(id) != key || table.Follow(key) != key {
					t.Fatalf("seed %d: %s, founded as %s, is %s, which leads to %s", seed, key, id, table.ID(key), table.Key(id))
				}
			}
		}
	}
}
