package fleet

import (
	"fmt"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files
)

// Zone is the time zone that a room's terminal has named, or else the hub's.
func (f *Fleet) Zone(room string) *time.Location {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if m := f.rooms[room]; m != nil && m.zone != nil {
		return m.zone
	}
	return time.Local
}

func (f *Fleet) setZone(m *member, name string) {
	var zone *time.Location
	if name != "" {
		var err error
		zone, err = time.LoadLocation(name)
		if err != nil {
			f.logOf(m).Warn("the hub does not know a terminal's time zone, and uses its own; check time_zone, or upgrade the hub",
				"room", m.room(), "zone", fmt.Sprintf("%.64s", name))
		}
	}
	if f.OnZone != nil {
		f.OnZone(m.room(), zone)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	m.zone = zone
}
