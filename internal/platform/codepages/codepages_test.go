package codepages

import (
	"slices"
	"testing"
)

func TestOnlyWhatAFileCanGiveBackIsChosen(t *testing.T) {
	mapping := func(head, anonymous, swap string) string {
		return head + "\nRss:      8 kB\nAnonymous:     " + anonymous + " kB\nSwap:    " + swap + " kB\nSwapPss:  0 kB\nVmFlags: rd mr\n"
	}
	got := unchanged(mapping("1000-2000 r-xp 00002000 fe:00 77    /opt/my programs/bridge (deleted)", "0", "0") +
		mapping("2000-3000 r--p 00003000 fe:00 78    /lib/relocated.so", "4", "0") +
		mapping("3000-4000 r--p 00003000 fe:00 79    /lib/relocated-and-swapped.so", "0", "4") +
		mapping("4000-5000 rw-p 00004000 fe:00 79    /lib/data.so", "0", "0") +
		mapping("5000-6000 r--s 00000000 00:05 80    /dev/snd/pcmC0D0c", "0", "0") +
		mapping("6000-7000 r-xp 00000000 00:00 0     [vdso]", "0", "0") +
		mapping("7000-9000 r--p 00000000 fe:00 81    /lib/tables.so", "0", "0"))
	if want := []span{{0x1000, 0x2000}, {0x7000, 0x9000}}; !slices.Equal(got, want) {
		t.Errorf("chose %x, want %x", got, want)
	}
}
