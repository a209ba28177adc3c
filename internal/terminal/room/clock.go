package room

import (
	"time"

	"comstar/internal/platform/doctor"
	"comstar/internal/protocol/health"
)

// Clock is the time as the hub last told it. It runs on the monotonic
// clock, so a jump of the system's does not move it.
type Clock struct {
	told, at time.Time
	zone     *time.Location
}

// Set takes the time from the hub.
func (c *Clock) Set(now time.Time) {
	_, offset := now.Zone()
	*c = Clock{told: now, at: time.Now(), zone: time.FixedZone("hub", offset)}
}

// Read returns what to add to the system clock, and the zone to show: the
// configured one, else the system's, or the hub's if the system's is plain UTC.
func (c Clock) Read(configured *time.Location) (offset time.Duration, zone *time.Location, known bool) {
	now := time.Now()
	if c.at.IsZero() {
		return 0, configured, doctor.ClockSynced()
	}
	if name, _ := now.Zone(); configured == nil && name == "UTC" {
		configured = c.zone
	}
	return c.told.Add(now.Sub(c.at)).Sub(now.Round(0)).Round(time.Second), configured, true
}

// Finding compares the system's clock with the hub's.
func (c Clock) Finding() health.Finding {
	const maxSkew = 5 * time.Second
	offset, _, _ := c.Read(nil)
	switch {
	case c.at.IsZero():
		return doctor.Clock(time.Now(), doctor.ClockSynced())
	case offset.Abs() > maxSkew:
		detail := offset.Abs().String() + " off the hub's, which the screen follows; the log and certificate checks do not"
		return health.Warn("clock", detail, doctor.ClockFix)
	}
	return health.Good("clock", "within %s of the hub's", maxSkew)
}
