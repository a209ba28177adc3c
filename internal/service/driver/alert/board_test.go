package alert

import (
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func TestABoardIsLikeOneMapARoom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b board
		model := map[string]map[string]string{"attic": {}, "hall": {}}
		for range 20 {
			room := rapid.SampledFrom([]string{"attic", "hall", "all"}).Draw(t, "room")
			c := change{rooms: []string{room}, id: rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "id")}
			if c.id != "" {
				c.message = rapid.SampledFrom([]string{"", "x", "y"}).Draw(t, "message")
			}
			b, _ = c.applyTo(b)
			for name, want := range model {
				switch {
				case room != name && room != "all":
				case c.message != "":
					want[c.id] = c.message
				case c.id != "":
					delete(want, c.id)
				default:
					clear(want)
				}
				got := map[string]string{}
				for _, a := range b.in(name) {
					got[a.ID] = a.Message
				}
				if !maps.Equal(got, want) || len(b.in(name)) != len(want) {
					t.Fatalf("%s has %v, want %v", name, b.in(name), want)
				}
			}
		}
	})
}
