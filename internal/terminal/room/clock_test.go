package room

import (
	"testing"
	"time"
)

func TestTheHubsOffsetChangesWhenItSaid(t *testing.T) {
	change := time.Date(2040, time.November, 4, 1, 0, 0, 0, time.FixedZone("", -5*3600))
	var c Clock
	c.Set(change.Add(-time.Hour).In(time.FixedZone("", -4*3600)))
	c.ExpectChange(change)
	before, after := change.Add(-time.Second).In(c.zone), change.In(c.zone)
	if got := before.Format("15:04:05 ") + after.Format("15:04:05"); got != "01:59:59 01:00:00" {
		t.Errorf("the clock reads %s", got)
	}
}
