package homeassistant

import (
	"context"

	"comstar/internal/service/driver/home"
)

func (e entity) light() home.Light {
	return home.NewLight(e.State, number(e.Attributes.Brightness), 255)
}

func (s *server) SetLight(ctx context.Context, room string, want home.Light) ([]string, error) {
	lights, offline, err := s.inRoom(ctx, room)
	if err != nil {
		return nil, err
	}
	if err := s.call(ctx, "turn_"+want.State, lights, serviceData{Brightness: want.Brightness}); err != nil {
		return nil, err
	}
	_, err = s.await(ctx, lights, func(p progress) bool { return p.now.light().Meets(want) })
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
