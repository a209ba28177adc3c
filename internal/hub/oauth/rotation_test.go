package oauth

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func pause(t *rapid.T) time.Duration {
	return rapid.SampledFrom([]time.Duration{0, time.Second, overlap, time.Hour, -time.Hour}).Draw(t, "pause")
}

func TestOneClientIsNeverTakenForTwo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var state, backup rotation
		var held int64
		now := time.Unix(1e9, 0)
		refresh := func() int64 {
			var ok bool
			if state, ok = state.next(held, now); !ok {
				t.Fatalf("serial %d is refused by %+v", held, state)
			}
			return state.issued
		}
		t.Repeat(map[string]func(*rapid.T){
			"refresh":        func(*rapid.T) { held = refresh() },
			"lose an answer": func(*rapid.T) { refresh() },
			"wait":           func(t *rapid.T) { now = now.Add(pause(t)) },
			"restart":        func(*rapid.T) { state.at = time.Time{} },
			"back up":        func(*rapid.T) { backup = rotation{used: state.used, issued: state.issued} },
			"restore and refresh": func(*rapid.T) {
				state = backup
				held = refresh()
				backup = rotation{}
			},
		})
	})
}

func TestACopiedTokenIsFoundOut(t *testing.T) {
	for _, test := range []struct {
		name    string
		apart   time.Duration
		serials []int64 // all but the last are good
	}{
		{"its successor has been used", 0, []int64{0, 1, 0}},
		{"two had it at once, and one went on", overlap - 1, []int64{0, 0, 1, 1, 2, 1}},
		{"another used it later", overlap, []int64{0, 0, 1}},
		{"the later one went on", overlap, []int64{0, 0, 2, 1}},
	} {
		var state rotation
		now := time.Unix(1e9, 0)
		for i, serial := range test.serials {
			var ok bool
			now = now.Add(test.apart)
			if state, ok = state.next(serial, now); ok == (i == len(test.serials)-1) {
				t.Errorf("%s: at step %d, ok is %t", test.name, i, ok)
			}
		}
	}
}
