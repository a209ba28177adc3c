package homeassistant

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// The state is read back at once, and then ever less often.
const (
	firstPoll = 25 * time.Millisecond
	lastPoll  = 400 * time.Millisecond
)

type entity struct {
	ID         string    `json:"entity_id"`
	State      string    `json:"state"`
	Updated    time.Time `json:"last_updated"`
	Reported   time.Time `json:"last_reported"`
	Attributes struct {
		// Integrations put what they like in attributes, so these may be of any type.
		Name        any `json:"friendly_name"`
		Unit        any `json:"unit_of_measurement"`
		Brightness  any `json:"brightness"`
		Target      any `json:"temperature"`
		Temperature any `json:"current_temperature"`
	} `json:"attributes"`
}

func number(attribute any) *float64 {
	if n, ok := attribute.(float64); ok {
		return &n
	}
	return nil
}

func (s *server) serves(id string) bool {
	return strings.HasPrefix(id, s.domain+".") || (s.service == home.Sensors && strings.HasPrefix(id, "binary_sensor."))
}

// all returns every entity of the service's kind, by id.
func (s *server) all(ctx context.Context) (entities []entity, err error) {
	err = s.fetch(ctx, "states", nil, &entities)
	entities = slices.DeleteFunc(entities, func(e entity) bool { return !s.serves(e.ID) })
	slices.SortFunc(entities, func(a, b entity) int { return strings.Compare(a.ID, b.ID) })
	return entities, err
}

func ids(entities []entity) (ids []string) {
	for _, e := range entities {
		ids = append(ids, e.ID)
	}
	return ids
}

// render passes the area as a variable, so that it is never read as a template.
func (s *server) render(ctx context.Context, template, area string) (list []string, err error) {
	err = s.fetch(ctx, "template", struct {
		Template  string            `json:"template"`
		Variables map[string]string `json:"variables"`
	}{template, map[string]string{"a": area}}, &list)
	return list, err
}

func (s *server) inArea(ctx context.Context, room string) ([]string, error) {
	const members = "{{ area_entities(a) | tojson }}"
	found, err := s.render(ctx, members, room)
	if err == nil && len(found) == 0 {
		var areas []string
		areas, err = s.render(ctx, "{{ areas() | tojson }}", "")
		if err != nil {
			return nil, err
		}
		room, err = home.Pick("room", room, areas)
		if err != nil {
			return nil, err
		}
		found, err = s.render(ctx, members, room)
	}
	found = slices.DeleteFunc(found, func(id string) bool { return !s.serves(id) })
	if err == nil && len(found) == 0 {
		err = tool.Faultf(tool.InvalidParams, "the area %.64q has no %s entity", room, s.domain).
			WithHint("assign one to it in Home Assistant")
	}
	return found, err
}

func (s *server) named(ctx context.Context, room string) ([]string, error) {
	switch {
	case s.Entity != "":
		return []string{s.Entity}, nil
	case len(s.Rooms) > 0:
		entry, err := home.Find("room", room, s.Rooms)
		return entry.Value, err
	case room != "":
		return s.inArea(ctx, room)
	}
	entities, err := s.all(ctx)
	if err == nil && len(entities) != 1 {
		err = tool.Faultf(tool.InvalidParams, "Home Assistant has %d %s entities", len(entities), s.domain).
			WithHint("name a room or, for an alarm, set the backend's entity")
	}
	return ids(entities), err
}

func (s *server) get(ctx context.Context, id string) (e entity, err error) {
	err = s.fetch(ctx, "states/"+url.PathEscape(id), nil, &e)
	return e, err
}

// inRoom returns a room's available entities, at least one, and the ids of the others.
func (s *server) inRoom(ctx context.Context, room string) (available []entity, offline []string, err error) {
	named, err := s.named(ctx, room)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range named {
		e, err := s.get(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		if e.State == "unavailable" {
			offline = append(offline, id)
		} else {
			available = append(available, e)
		}
	}
	if available == nil {
		return nil, nil, absent(strings.Join(named, ", "), "unavailable")
	}
	return available, offline, nil
}

func absent(id, state string) error {
	return tool.Faultf(tool.Unavailable, "Home Assistant has %s as %s", id, state).WithHint("check the device's power and connection")
}

type serviceData struct {
	Entities    []string `json:"entity_id"`
	Brightness  int      `json:"brightness_pct,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Mode        string   `json:"hvac_mode,omitempty"`
	Code        string   `json:"code,omitempty"`
}

// act calls an action on a room, and returns the last entity once all have reached the state.
// The call's own answer proves nothing: it is 200 [] for a dead device and a slow one alike.
func (s *server) act(
	ctx context.Context, room, action string, data serviceData, reached func(entity) bool,
) (last entity, offline []string, err error) {
	entities, offline, err := s.inRoom(ctx, room)
	if err != nil {
		return last, offline, err
	}
	data.Entities = ids(entities)
	path := "services/" + s.domain + "/" + action
	status, _, err := s.send(ctx, path, data)
	switch {
	case err != nil:
		return last, offline, err
	case status >= http.StatusInternalServerError && status != http.StatusServiceUnavailable:
		return last, offline, fmt.Errorf("/api/%s answered %d, which leaves the outcome open; Home Assistant's log says why", path, status)
	case status != http.StatusOK:
		return last, offline, refusal(path, status)
	}
	for _, id := range data.Entities {
		for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
			last, err = s.get(ctx, id)
			if err == nil && reached(last) {
				break
			}
			if !wakeup.Sleep(ctx, pause) {
				return last, offline, fmt.Errorf("%s did not reach the state asked for: %w", id, ctx.Err())
			}
		}
	}
	return last, offline, nil
}
