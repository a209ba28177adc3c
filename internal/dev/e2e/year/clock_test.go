//go:build year

package year

import (
	"slices"
	"strings"
	"sync/atomic"
	"time"
	_ "unsafe" // for go:linkname
)

const day = 24 * time.Hour

// Fake time begins in 2000. That is the terminals' system clock, which no time server ever sets.
var fakeEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// midnight begins the day with this number. Summer time begins on day 8 and ends on day 225.
func midnight(number int) time.Time { return time.Date(2027, 3, 20+number, 0, 0, 0, 0, time.Local) }

// now is the true time.
func now() time.Time { return midnight(0).Add(time.Since(fakeEpoch)) }

func sleepUntil(t time.Time) { time.Sleep(t.Sub(now())) }

func stamp(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05.000") }

// clocksReach is when the clocks first show this time of day, or a later one, on a date. It owes nothing to the product's arithmetic.
func clocksReach(date time.Time, reading string) time.Time {
	year, month, dayOfMonth := date.Local().Date()
	t := time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.Local)
	for t.Format("15:04") < reading {
		t = t.Add(15 * time.Minute)
	}
	return t
}

// A hubClock is the hub's wall clock.
type hubClock struct{ wrongBy atomic.Int64 }

func (c *hubClock) now() time.Time { return now().Add(time.Duration(c.wrongBy.Load())) }

// These two tables of the runtime's have more entries than are declared here.

//go:linkname waitReasons runtime.waitReasonStrings
var waitReasons [32]string

//go:linkname idleInFakeTime runtime.isIdleInSynctest
var idleInFakeTime [32]bool

// letTimePassUnderLocks has synctest count a goroutine that waits for a mutex as idle. Otherwise time would stop for good whenever
// the holder waits for a timeout. That is sound here, since every goroutine that takes these locks is in the bubble.
func letTimePassUnderLocks() {
	if !slices.Contains(waitReasons[:], "sync.Mutex.Lock") {
		panic("this Go's runtime.waitReasonStrings has changed")
	}
	for i, reason := range waitReasons {
		if strings.HasPrefix(reason, "sync.") && strings.HasSuffix(reason, "Lock") {
			idleInFakeTime[i] = true
		}
	}
}
