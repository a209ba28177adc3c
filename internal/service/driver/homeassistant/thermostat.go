package homeassistant

import (
	"context"
	"math"
	"slices"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

const takesOneTarget = 1 // a bit of supported_features

func (e entity) thermostat() home.Thermostat {
	return home.Thermostat{Temperature: number(e.Attributes.Temperature), Target: number(e.Attributes.Target), Mode: e.State}
}

func (s *server) SetThermostat(ctx context.Context, room string, want home.Thermostat) ([]string, error) {
	thermostats, offline, err := s.inRoom(ctx, room)
	if err != nil {
		return nil, err
	}
	for _, e := range thermostats {
		if err := e.checkSetting(want); err != nil {
			return nil, err
		}
	}
	action, done := "set_hvac_mode", func(p progress) bool { return p.now.State == want.Mode }
	if want.Target != nil {
		action, done = "set_temperature", func(p progress) bool { return p.aimsFor(*want.Target) }
	}
	if err := s.call(ctx, action, thermostats, serviceData{Temperature: want.Target, Mode: want.Mode}); err != nil {
		return nil, err
	}
	_, err = s.await(ctx, thermostats, done)
	return offline, err
}

// checkSetting refuses what Home Assistant would, before any of a room's thermostats is set.
func (e entity) checkSetting(want home.Thermostat) error {
	modes, listed := e.Attributes.Modes.([]any)
	low, high := number(e.Attributes.Min), number(e.Attributes.Max)
	switch {
	case want.Target == nil && listed && !slices.Contains(modes, any(want.Mode)):
		return tool.Faultf(tool.InvalidParams, "the modes of %s are %.20v", e.ID, modes)
	case want.Target == nil:
	case e.lacks(takesOneTarget):
		return tool.Faultf(tool.InvalidParams, "%s takes no single target temperature in the mode %.20s", e.ID, e.State).
			WithHint("set another mode, or set its range in Home Assistant")
	case low != nil && high != nil && (*want.Target < *low || *want.Target > *high):
		return tool.Faultf(tool.InvalidParams, "%s takes %g to %g", e.ID, *low, *high)
	}
	return nil
}

// aimsFor allows for rounding: a device's to its step, and Home Assistant's to a precision that it does not tell.
func (p progress) aimsFor(want float64) bool {
	const slack = 0.001
	now, before := p.now.thermostat(), p.before.thermostat()
	if now.Target == nil {
		return false
	}
	gap := math.Abs(*now.Target-want) - slack
	step := number(p.now.Attributes.Step)
	whole := func(n *float64) bool { return n == nil || *n == math.Round(*n) }
	switch {
	case gap <= 0.05, step != nil && gap <= *step/2:
		return true
	case before.Target == nil || *before.Target != *now.Target:
		return gap <= 0.5
	case step == nil && p.settled: // it may have been as near as it gets
		return gap <= 0.25 || (gap <= 0.5 && whole(now.Target) && whole(now.Temperature))
	}
	return false
}

func (s *server) Thermostat(ctx context.Context, room string) (home.Thermostat, error) {
	entities, _, err := s.inRoom(ctx, room)
	if err != nil {
		return home.Thermostat{}, err
	}
	return entities[0].thermostat(), nil
}
