//go:build year

package year

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"
)

// idleCardLimit is what the idle terminal may write in any one day.
const idleCardLimit = 1_000_000

// A series has a reading for each day.
type series struct {
	name     string
	read     func() int64
	allowed  int64 // growth
	readings []int64
}

type usage struct {
	levels  []*series
	written map[*computer][]int64 // on each day
}

// measure reads what the programs use, each midnight until the last. All four share one heap, with the model.
func (h *house) measure() usage {
	u := usage{written: map[*computer][]int64{}, levels: []*series{
		{name: "live heap, KiB", read: liveHeap, allowed: 256},
		{name: "goroutines", read: func() int64 { return int64(runtime.NumGoroutine()) }, allowed: 8},
		{name: "descriptors", read: h.descriptors, allowed: 1},
		{name: "files", read: func() int64 { return h.sumOfFiles(func(int64) int64 { return 1 }) }, allowed: 1},
		{name: "size of files, KiB", read: func() int64 { return h.sumOfFiles(func(size int64) int64 { return size }) >> 10 }, allowed: 256},
	}}
	before := map[*computer]int64{}
	for _, c := range h.computers() {
		before[c] = c.disk.tally()
	}
	for number := 1; number <= *days; number++ {
		for end := midnight(number).Add(-time.Nanosecond); now().Before(end); {
			time.Sleep(min(time.Hour, end.Sub(now()))) // before the kernel's queue of events can overflow
			for _, c := range h.computers() {
				c.disk.tally()
			}
		}
		for _, c := range h.computers() {
			u.written[c], before[c] = append(u.written[c], c.disk.written-before[c]), c.disk.written
		}
		line := fmt.Sprintf("day %3d", number)
		for _, s := range u.levels {
			s.readings = append(s.readings, s.read())
			line += fmt.Sprintf("; %s: %d", s.name, s.readings[number-1])
		}
		if number%10 == 0 || number == 1 {
			fmt.Println(line)
		}
	}
	return u
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first only sets pools aside
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc >> 10)
}

// descriptors includes the connections that would have one on a real network.
func (h *house) descriptors() int64 {
	open, err := os.ReadDir("/proc/self/fd")
	must(err)
	h.network.mu.Lock()
	defer h.network.mu.Unlock()
	return int64(len(open) + len(h.network.conns))
}

func (h *house) sumOfFiles(weigh func(size int64) int64) (sum int64) {
	for _, c := range h.computers() {
		c.disk.walk(func(_ string, size int64) { sum += weigh(size) })
	}
	return sum
}

func median(values []int64) int64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// judgeUsage compares the last tenth of the days with the eighth. No program has stopped in between.
func (h *house) judgeUsage(u usage) {
	for _, c := range h.computers() {
		fmt.Printf("the %s wrote %d kB on the median day, and at most %d kB\n", c.name, median(u.written[c])/1000, slices.Max(u.written[c])/1000)
	}
	if most := slices.Max(u.written[h.hall]); most > idleCardLimit {
		h.miss(midnight(slices.Index(u.written[h.hall], most)), "the idle terminal wrote %d bytes to its card on this day", most)
	}
	if *days < 100 {
		fmt.Println("growth is not judged in under 100 days")
		return
	}
	for _, s := range u.levels {
		early, late := median(s.readings[*days*7/10:*days*8/10]), median(s.readings[*days*9/10:])
		fmt.Printf("%s: %d, and %d days later %d\n", s.name, early, *days/5, late)
		if late > early+s.allowed {
			h.miss(h.end, "%s grew from %d to %d, by more than %d", s.name, early, late, s.allowed)
		}
	}
}
