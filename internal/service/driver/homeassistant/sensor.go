package homeassistant

import (
	"cmp"
	"context"
	"slices"

	"comstar/internal/service/driver/home"
)

func (e entity) sensor() home.Sensor {
	name, _ := e.Attributes.Name.(string)
	unit, _ := e.Attributes.Unit.(string)
	return home.Sensor{Sensor: e.ID, Description: name, Unit: unit}
}

func (s *server) Sensors(ctx context.Context) (sensors []home.Sensor, err error) {
	entities, err := s.all(ctx)
	for _, e := range entities {
		sensors = append(sensors, e.sensor())
	}
	return sensors, err
}

func (s *server) Read(ctx context.Context, name string) (home.Reading, error) {
	entities, err := s.all(ctx)
	if err != nil {
		return home.Reading{}, err
	}
	known := ids(entities)
	name, err = home.Pick("sensor", name, known)
	if err != nil {
		return home.Reading{}, err
	}
	e := entities[slices.Index(known, name)]
	if e.State == "unknown" || e.State == "unavailable" {
		return home.Reading{}, absent(e.ID, e.State)
	}
	return e.sensor().Reading(e.State, cmp.Or(e.Reported, e.Updated)), nil
}
