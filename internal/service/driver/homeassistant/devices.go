package homeassistant

import (
	"cmp"
	"context"
	"slices"

	"comstar/internal/service/driver/home"
)

func (e entity) light() home.Light {
	return home.NewLight(e.State, number(e.Attributes.Brightness), 255)
}

func (e entity) thermostat() home.Thermostat {
	return home.Thermostat{Temperature: number(e.Attributes.Temperature), Target: number(e.Attributes.Target), Mode: e.State}
}

func (e entity) sensor() home.Sensor {
	name, _ := e.Attributes.Name.(string)
	unit, _ := e.Attributes.Unit.(string)
	return home.Sensor{Sensor: e.ID, Description: name, Unit: unit}
}

func (s *server) SetLight(ctx context.Context, room string, want home.Light) ([]string, error) {
	_, offline, err := s.act(ctx, room, "turn_"+want.State, serviceData{Brightness: want.Brightness}, func(e entity) bool {
		return e.light().Meets(want)
	})
	return offline, err
}

func (s *server) Light(ctx context.Context, room string) (light home.Light, err error) {
	entities, _, err := s.inRoom(ctx, room)
	for _, e := range entities {
		if e.State != "unknown" {
			light = light.Merge(e.light())
		}
	}
	if err == nil && light.State == "" {
		err = absent(entities[0].ID, "unknown")
	}
	return light, err
}

func (s *server) SetThermostat(ctx context.Context, room string, want home.Thermostat) ([]string, error) {
	action := "set_temperature"
	if want.Target == nil {
		action = "set_hvac_mode"
	}
	_, offline, err := s.act(ctx, room, action, serviceData{Temperature: want.Target, Mode: want.Mode}, func(e entity) bool {
		return e.thermostat().Meets(want)
	})
	return offline, err
}

func (s *server) Thermostat(ctx context.Context, room string) (home.Thermostat, error) {
	entities, _, err := s.inRoom(ctx, room)
	if err != nil {
		return home.Thermostat{}, err
	}
	return entities[0].thermostat(), nil
}

func (s *server) SetAlarm(ctx context.Context, order home.Order) (string, error) {
	panel, _, err := s.act(ctx, "", "alarm_"+order.Action, serviceData{Code: order.Code}, func(e entity) bool {
		return order.MetBy(e.State)
	})
	return panel.State, err
}

func (s *server) Alarm(ctx context.Context) (string, error) {
	entities, _, err := s.inRoom(ctx, "")
	if err != nil {
		return "", err
	}
	return entities[0].State, nil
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
