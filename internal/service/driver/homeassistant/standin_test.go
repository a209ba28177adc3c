package homeassistant_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

type object = map[string]any

const panel = "alarm_control_panel.house"

// standIn is the house of hatest.Contract. It answers every action with 200 [], and changes a state only after one more read.
type standIn struct {
	*httptest.Server
	mu                            sync.Mutex
	states, pending, records      map[string]object
	actions                       int
	invalid                       int // the status of a validation error
	refusing, silent, noWebSocket bool
	polled                        func() // runs when a state is read after an action
}

func start(t *testing.T) *standIn {
	t.Setenv("HA_TOKEN", "admin")
	t.Setenv("HA_USER", "user")
	s := &standIn{states: map[string]object{}, pending: map[string]object{}, invalid: http.StatusBadRequest, records: map[string]object{
		"light.ceiling_lights": {"hidden_by": "user"}, "light.kitchen_lights": {"entity_category": "config"},
	}}
	add := func(id, state string, attributes object) {
		s.states[id] = object{"entity_id": id, "state": state, "attributes": attributes, "last_updated": "2020-01-01T00:00:00.5+00:00"}
	}
	for name, state := range map[string]string{
		"bed_light": "off", "ceiling_lights": "on", "kitchen_lights": "on", "office": "on", "worktop": "on", "porch": "on", "dead": "unavailable",
	} {
		add("light."+name, state, object{"brightness": 180})
	}
	add("climate.hvac", "cool", object{"supported_features": 943, "min_temp": 7, "max_temp": 35, "temperature": 21,
		"current_temperature": 22, "hvac_modes": []string{"off", "heat", "cool"}})
	add("climate.ecobee", "heat_cool", object{"supported_features": 442})
	add("climate.coarse", "off", object{"supported_features": 385, "temperature": 18, "target_temp_step": 1})
	add(panel, "disarmed", object{"supported_features": 63, "code_arm_required": true, "next_state": nil})
	add("sensor.outside_temperature", "15.6", object{"unit_of_measurement": "°C", "friendly_name": "Outside Temperature"})
	add("sensor.new", "unknown", object{})
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *standIn) backend() string { return "token_env: HA_TOKEN\nurl: " + s.URL }

func (s *standIn) attributes(id string) object { return s.states[id]["attributes"].(object) }

func (s *standIn) locked(f func()) func() {
	return func() { s.mu.Lock(); defer s.mu.Unlock(); f() }
}

func members(area any) []string {
	living := []string{"light.bed_light", "light.ceiling_lights", "light.kitchen_lights", "climate.hvac"}
	return append([]string{}, map[any][]string{
		"living_room": living, "lounge": living, "kitchen": {"light.office"}, "kitchen_2": {"light.worktop", "climate.ecobee"},
		"shed": {"light.porch", "light.dead", "climate.coarse"},
	}[area]...)
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/api/websocket" && !s.noWebSocket {
		s.serveRegistry(w, r)
		return
	}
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
	case in["template"] == "{{ area_entities(a) | tojson }}":
		out = members(in["variables"].(object)["a"])
	case path == "template":
		out = []string{"kitchen", "living_room", "kitchen_2", "shed", "Study", "Living Room", "Kitchen", "Shed"}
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
	case s.refusing || (in["code"] != nil && in["code"] != "1234"):
		http.Error(w, fmt.Sprint("refused: ", in), s.invalid)
	default:
		s.act(path[strings.LastIndex(path, "/")+1:], in)
	}
	_ = json.NewEncoder(w).Encode(out)
}

func (s *standIn) serveRegistry(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	for _, answer := range []object{{"type": "auth_required"}, {"type": "auth_ok"}, {"type": "result", "result": s.records}} {
		_ = wsjson.Write(r.Context(), conn, answer)
		_ = wsjson.Read(r.Context(), conn, new(any))
	}
}

func (s *standIn) act(action string, in object) {
	if s.actions++; s.silent {
		return
	}
	for _, target := range in["entity_id"].([]any) {
		id := target.(string)
		state, attributes := s.states[id]["state"], maps.Clone(s.attributes(id))
		switch action {
		case "turn_on", "turn_off":
			state = strings.TrimPrefix(action, "turn_")
			if percent, given := in["brightness_pct"].(float64); given {
				attributes["brightness"] = math.Round(percent * 2.55)
			}
		case "set_temperature":
			attributes["temperature"] = in["temperature"]
			if id == "climate.coarse" {
				attributes["temperature"] = math.RoundToEven(in["temperature"].(float64))
			}
		case "set_hvac_mode":
			state = in["hvac_mode"]
		case "alarm_disarm":
			state, attributes["next_state"] = "disarmed", nil
		default:
			state, attributes["next_state"] = "arming", strings.Replace(action, "alarm_arm", "armed", 1)
		}
		s.pending[id] = object{"entity_id": id, "state": state, "attributes": attributes}
	}
}
