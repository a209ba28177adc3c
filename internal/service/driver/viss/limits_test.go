package viss_test

import (
	"fmt"
	"strings"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/service/driver/viss"
)

func TestAnAnswerAtAndOverItsSize(t *testing.T) {
	c := newCar(t, "VISSv3", 0)
	d := drivertest.Open(t, viss.Load, c.backend, drivertest.Builtin(t, "vehicle.media"))
	if _, err := drivertest.Do(t, d, drivertest.Builtin(t, "vehicle.media"), "set_volume", `{"volume":30}`); err != nil {
		t.Fatal(err)
	}
	for over := range 2 {
		c.mu.Lock()
		for name, s := range c.signals {
			around := fmt.Sprintf(`{"action":"get","requestId":"1","data":{"path":%q,"dp":{"value":"","ts":"%d"}}}`, name, s.stamp)
			s.value = strings.Repeat("0", 64<<10+over-len(around))
		}
		c.mu.Unlock()
		if err := d.Health(t.Context()); (err != nil) != (over == 1) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}
