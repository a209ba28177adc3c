package homeassistant_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"comstar/internal/dev/drivertest"
	"comstar/internal/service/driver/homeassistant"
)

type object = map[string]any

// standIn answers every action with 200 [], and changes its state only after one more read.
type standIn struct {
	*httptest.Server
	mu               sync.Mutex
	states, pending  map[string]object
	actions          int
	refusing, silent bool
	polled           func() // runs when a state is read after an action
}

func start(t *testing.T) *standIn {
	t.Setenv("HA_ADMIN", "admin")
	t.Setenv("HA_USER", "user")
	s := &standIn{states: map[string]object{}, pending: map[string]object{}}
	for id, state := range map[string]string{
		"light.lamp": "off", "light.dead": "unavailable", "climate.hall": "heat",
		"alarm_control_panel.house": "disarmed", "sensor.air": "21.5", "sensor.new": "unknown",
	} {
		s.states[id] = object{"entity_id": id, "state": state, "attributes": object{"unit_of_measurement": "°C", "brightness": nil}, "last_updated": "2020-01-01T00:00:00.5+00:00"}
	}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *standIn) locked(f func()) func() {
	return func() { s.mu.Lock(); defer s.mu.Unlock(); f() }
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var in object
	_ = json.NewDecoder(r.Body).Decode(&in)
	path, token := strings.TrimPrefix(r.URL.Path, "/api/"), r.Header.Get("Authorization")
	id := strings.TrimPrefix(path, "states/")
	var out any = []string{}
	switch {
	case token != "Bearer admin" && (token != "Bearer user" || path == "template"):
		w.WriteHeader(http.StatusUnauthorized)
	case path == "":
		out = object{"message": "API running."}
	case in["template"] == "{{ areas() | tojson }}":
		out = []string{"living_room", "shed"}
	case in["template"] == "{{ area_entities(a) | tojson }}":
		out = append([]string{}, map[any][]string{"living_room": {"light.lamp", "light.dead", "sensor.air"}, "shed": {"light.dead"}}[in["variables"].(object)["a"]]...)
	case path == "states":
		out = slices.Collect(maps.Values(s.states))
	case s.states[id] != nil:
		if s.actions > 0 && s.polled != nil {
			s.polled()
		}
		if out = s.states[id]; s.pending[id] != nil {
			s.states[id] = s.pending[id]
		}
	case !strings.HasPrefix(path, "services/"):
		w.WriteHeader(http.StatusNotFound)
	case s.refusing || (in["code"] != nil && in["code"] != "0420"):
		http.Error(w, fmt.Sprint("refused: ", in), http.StatusBadRequest)
	default:
		s.act(path[strings.LastIndex(path, "/")+1:], in)
	}
	_ = json.NewEncoder(w).Encode(out)
}

func (s *standIn) act(action string, in object) {
	if s.actions++; s.silent {
		return
	}
	state := object{"turn_on": "on", "turn_off": "off", "set_temperature": "heat", "set_hvac_mode": in["hvac_mode"], "alarm_arm_away": "arming", "alarm_disarm": "disarmed"}[action]
	percent, _ := in["brightness_pct"].(float64)
	for _, id := range in["entity_id"].([]any) {
		s.pending[id.(string)] = object{"entity_id": id, "state": state, "attributes": object{"brightness": int(percent * 2.55), "temperature": in["temperature"]}}
	}
}

func TestContract(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		s := start(t)
		return drivertest.Subject{
			Backend: "token_env: HA_ADMIN\nurl: " + s.URL, Load: homeassistant.Load, Service: drivertest.Builtin(t, "home.lights"),
			Method: "set_state", Arguments: `{"room":"Living Room"}`,
			Seen:        func() (n int) { s.locked(func() { n = s.actions })(); return n },
			Unreachable: s.Close, Refusing: s.locked(func() { s.refusing = true }), Silent: s.locked(func() { s.silent = true }),
		}
	})
}

func TestMethods(t *testing.T) {
	s := start(t)
	const admin, ok = "token_env: HA_ADMIN", `{"success":true}`
	for _, step := range []struct{ service, backend, method, arguments, want string }{
		{"home.lights", admin, "set_state", `{"room":"Living Room","brightness":40}`, `{"success":false,"offline":"light.dead"}`},
		{"home.lights", admin, "get_state", `{"room":"living_room"}`, `{"state":"on","brightness":40}`},
		{"home.lights", admin, "set_state", `{"room":"shed"}`, "light.dead as unavailable"},
		{"home.lights", admin, "set_state", `{"room":"{{ 1 }}"}`, "known: living_room, shed"},
		{"home.lights", "token_env: HA_USER", "set_state", `{"room":"shed"}`, "under rooms"},
		{"home.lights", "token_env: HA_USER\nrooms: {den: [light.lamp]}", "set_state", `{"room":"Den","brightness":0}`, ok},
		{"home.lights", admin, "get_state", `{"room":"living_room"}`, `{"state":"off"}`},
		{"home.lights", "token_env: HA_UNSET", "get_state", `{"room":"shed"}`, "is not set"},
		{"home.thermostat", admin, "set_temperature", `{"temperature":19.5}`, ok},
		{"home.thermostat", admin, "get_state", `{}`, `{"target":19.5,"mode":"heat"}`},
		{"home.thermostat", admin, "set_mode", `{"mode":"off"}`, ok},
		{"home.security", admin, "arm", `{"code":"0420"}`, `"state":"arming"`},
		{"home.security", admin, "disarm", `{"code":"wrong-code"}`, "answered 400"},
		{"home.security", admin, "disarm", `{"code":"0420"}`, `"state":"disarmed"`},
		{"home.security", admin, "status", `{}`, `{"state":"disarmed"}`},
		{"iot.sensor", admin, "list", `{}`, `[{"sensor":"sensor.air","unit":"°C"},`},
		{"iot.sensor", admin, "read", `{"sensor":"sensor.air"}`, `"value":21.5,"unit":"°C","age_ms":`},
		{"iot.sensor", admin, "read", `{"sensor":"sensor.new"}`, "as unknown"},
	} {
		service := drivertest.Builtin(t, step.service)
		d := drivertest.Open(t, homeassistant.Load, "url: "+s.URL+"\n"+step.backend, service)
		output, err := drivertest.Do(t, d, service, step.method, step.arguments)
		if got := fmt.Sprint(string(output), err); !strings.Contains(got, step.want) || strings.Contains(got, "wrong-code") {
			t.Errorf("%s %s gave %s, want %s", step.method, step.arguments, got, step.want)
		}
	}
}

func TestAnAcceptedCallProvesNothing(t *testing.T) {
	s := start(t)
	s.locked(func() { s.silent = true })()
	service := drivertest.Builtin(t, "home.lights")
	d := drivertest.Open(t, homeassistant.Load, "token_env: HA_ADMIN\nurl: "+s.URL, service)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.locked(func() { s.polled = cancel })()
	_, err := d.Do(ctx, drivertest.Request(t, service, "set_state", `{"room":"living_room"}`))
	drivertest.WantLost(t, err)
}
