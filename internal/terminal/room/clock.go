package bridge

import (
	"time"

	"comstar/internal/platform/doctor"
)

// hubClock is the time as the hub last told it. It runs on the monotonic
// clock, so a jump of the system's does not move it.
type hubClock struct {
	told, at time.Time
	zone     *time.Location
}

func (c *hubClock) set(now time.Time) {
	_, offset := now.Zone()
	*c = hubClock{told: now, at: time.Now(), zone: time.FixedZone("hub", offset)}
}

// read returns what to add to the system clock, and the zone to show: the
// configured one, else the system's, or the hub's if the system's is plain UTC.
func (c *hubClock) read(configured *time.Location) (offset time.Duration, zone *time.Location, known bool) {
	now := time.Now()
	if c.at.IsZero() {
		return 0, configured, doctor.ClockSynced()
	}
	if name, _ := now.Zone(); configured == nil && name == "UTC" {
		configured = c.zone
	}
	return c.told.Add(now.Sub(c.at)).Sub(now.Round(0)).Round(time.Second), configured, true
}
