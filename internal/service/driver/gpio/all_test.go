package gpio_test

import (
	"testing"

	"comstar/internal/dev/drivertest"
)

func TestAllIsTheCallersRooms(t *testing.T) {
	r, service := &relay{}, drivertest.Builtin(t, "home.lights")
	d := drivertest.Open(t, r.load, "{active_low: true, rooms: {den: GPIO27, hall: GPIO17}}", service)
	for _, step := range []struct {
		rooms                   []string
		method, arguments, want string
		stuck, hall             bool
	}{
		{[]string{"attic", "den"}, "set_state", `{"room":"All"}`, `{"success":true}`, false, false},
		{[]string{"hall"}, "get_state", `{"room":"all"}`, `{"state":"off"}`, false, false},
		{[]string{"attic"}, "set_state", `{"room":"all"}`, ``, false, false},
		{nil, "get_state", `{"room":"all"}`, `{"state":"on"}`, false, false},
		{nil, "set_state", `{"room":"all"}`, `{"offline":"hall","success":false}`, true, false},
		{nil, "set_state", `{"room":"all"}`, `{"success":true}`, false, true},
	} {
		r.stuck.Store(step.stuck)
		request := drivertest.Request(t, service, step.method, step.arguments)
		request.Caller.Rooms = step.rooms
		if output, err := d.Do(t.Context(), request); string(output) != step.want || r.on() != step.hall {
			t.Errorf("%v: got %s, %v, and the hall's on is %t", step, output, err, r.on())
		}
	}
}
