package gpio_test

import (
	"strconv"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
)

func TestAPulseAtAndOverItsLength(t *testing.T) {
	for over := range 2 {
		backend := strings.Replace(wired, "5000", strconv.Itoa(60_000+over), 1)
		if _, report := drivertest.Load(new(relay).load, backend, drivertest.Service(t, gate)); (report.Err() != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, report.Err())
		}
	}
}
