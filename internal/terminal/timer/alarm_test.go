package timer

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the system may have no zone files

	"comstar/internal/dev/must"
)

func TestAlarmTimes(t *testing.T) {
	for _, c := range []struct{ zone, now, at, want string }{
		{"Europe/Berlin", "2027-12-31T22:00:00+01:00", "7:30", "2028-01-01T07:30:00+01:00"},
		{"Europe/Berlin", "2028-02-29T06:00:00+01:00", " 7:30  pm", "2028-02-29T19:30:00+01:00"},
		{"Europe/Berlin", "2027-01-10T07:00:00+01:00", "7am", "2027-01-11T07:00:00+01:00"},
		{"Europe/Berlin", "2027-01-10T07:00:00+01:00", "2027-01-17 07:00", "2027-01-17T07:00:00+01:00"},
		{"Europe/Berlin", "2027-01-10T07:00:00+01:00", "2027-01-17T07:00:01", "within the next 7 days"},
		{"Europe/Berlin", "2027-01-10T07:00:00+01:00", "2027-01-10 06:00", "within the next 7 days"},
		{"Europe/Berlin", "2027-01-10T07:00:00+01:00", "2027-01-11T06:00:00Z", "not a time"},
		{"Europe/Berlin", "2027-01-10T07:00:00+01:00", "25:00", "not a time"},
		{"Europe/Berlin", "2027-03-27T22:00:00+01:00", "02:30", "2027-03-28T03:00:00+02:00"}, // skipped
		{"Europe/Berlin", "2027-10-30T22:00:00+02:00", "02:30", "2027-10-31T02:30:00+02:00"}, // twice
		{"Europe/Berlin", "2027-10-31T02:45:00+02:00", "02:30", "2027-10-31T02:30:00+01:00"},
		{"America/New_York", "2027-03-13T22:00:00-05:00", "02:30", "2027-03-14T03:00:00-04:00"},
		{"America/New_York", "2027-11-06T22:00:00-04:00", "01:30", "2027-11-07T01:30:00-04:00"},
		{"Australia/Lord_Howe", "2027-10-02T22:00:00+10:30", "02:15", "2027-10-03T02:30:00+11:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		must.Succeed(t, err)
		now, err := time.Parse(time.RFC3339, c.now)
		must.Succeed(t, err)
		due, err := alarmTime(c.at, now.In(zone))
		got := due.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q at %s is %s, want %s", c.at, c.now, got, c.want)
		}
	}
}

func FuzzAnAlarmIsWithinAWeek(f *testing.F) {
	zone, err := time.LoadLocation("America/Santiago")
	must.Succeed(f, err)
	f.Add("0:30", uint32(1820000000))
	f.Add("2027-09-05 12:00 AM", uint32(1820000000))
	f.Fuzz(func(t *testing.T, text string, unix uint32) {
		now := time.Unix(int64(unix), 0).In(zone)
		if due, err := alarmTime(text, now); err == nil && (!due.After(now) || due.Sub(now) > furthest) {
			t.Errorf("%q at %v is %v", text, now, due)
		}
	})
}
