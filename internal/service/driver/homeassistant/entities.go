package homeassistant

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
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
		Min         any `json:"min_temp"`
		Max         any `json:"max_temp"`
		Step        any `json:"target_temp_step"`
		Modes       any `json:"hvac_modes"`
		Features    any `json:"supported_features"`
		NeedsCode   any `json:"code_arm_required"`
		Next        any `json:"next_state"`
		Open        any `json:"open_sensors"`
	} `json:"attributes"`
}

// lacks reports whether the entity lists its features, and this bit is not among them.
func (e entity) lacks(feature int) bool {
	features := number(e.Attributes.Features)
	return features != nil && int(*features)&feature == 0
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

func (s *server) get(ctx context.Context, id string) (e entity, err error) {
	err = s.fetch(ctx, "states/"+url.PathEscape(id), nil, &e)
	return e, err
}

func absent(id, state string) error {
	return tool.Faultf(tool.Unavailable, "Home Assistant has %s as %s", id, state).WithHint("check the device's power and connection")
}
