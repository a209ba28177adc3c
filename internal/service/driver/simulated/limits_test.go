package simulated_test

import (
	"fmt"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/service/driver/simulated"
)

func TestRoomsAtAndOverTheirCount(t *testing.T) {
	service := drivertest.Builtin(t, "home.lights")
	d := drivertest.Open(t, simulated.Load, "type: simulated", service)
	for i := range 257 {
		if _, err := drivertest.Do(t, d, service, "set_state", fmt.Sprintf(`{"room":"r%d"}`, i)); (err != nil) != (i == 256) {
			t.Fatalf("room %d: %v", i+1, err)
		}
	}
}
