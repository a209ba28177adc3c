package footprint

import "testing"

func TestASmallHeapGetsRoomAndALargeOneLittle(t *testing.T) {
	for live, want := range map[uint64]int{0: 200, 1 << 20: 200, 20 << 20: 50, 1 << 30: 15} {
		if got := usual.percentOf(live); got != want {
			t.Errorf("%d bytes live: GOGC %d, want %d", live, got, want)
		}
	}
}
