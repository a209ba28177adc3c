package room

import (
	"encoding/binary"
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

// ExpectChange follows Set with the moment at which the hub's offset from UTC next changes, given in the new offset.
// Clocks and alarms then follow summer time with the hub away. A zero time means no change.
func (c *Clock) ExpectChange(change time.Time) {
	if change.IsZero() {
		return
	}
	_, before := c.told.Zone()
	_, after := change.Zone()
	// Only a zone file (RFC 8536) makes a Location with a change. This one has an empty first part, one change and two offsets.
	type header struct {
		Magic                                 [20]byte
		_                                     [3]uint32
		Changes, Offsets, AbbreviationsLength uint32
	}
	type offset struct {
		Seconds int32
		_       [2]byte
	}
	magic := [20]byte{'T', 'Z', 'i', 'f', '2'}
	var file []byte
	for _, part := range []any{
		header{Magic: magic}, header{Magic: magic, Changes: 1, Offsets: 2, AbbreviationsLength: 4},
		change.Unix(), uint8(1), offset{Seconds: int32(before)}, offset{Seconds: int32(after)}, []byte("hub\x00"),
	} {
		file, _ = binary.Append(file, binary.BigEndian, part) // all are of fixed size
	}
	c.zone, _ = time.LoadLocationFromTZData("hub", file) // it is well formed whatever the values
}

// Told reports whether the hub has given the time since the bridge started.
func (c Clock) Told() bool { return !c.at.IsZero() }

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
