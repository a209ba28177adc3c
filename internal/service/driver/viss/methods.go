package viss

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/tool"
)

const pollEvery = 100 * time.Millisecond

type method func(context.Context, *session, tool.Values) (json.RawMessage, error)

// A target is a signal to set, from an argument or to a fixed value.
type target struct {
	signal, argument, value string
	within                  float64 // how far the vehicle may round a number
}

// A source is a signal to report.
type source struct {
	signal, output string
	kind           tool.Type
}

// In a signal's name, ZONE stands for the zone argument.
func methodsOf(service string) map[string]method {
	return map[string]map[string]method{
		"vehicle.climate": {
			"set_temperature":      setting(target{signal: "ZONE_temperature", argument: "temperature", within: 0.25}),
			"set_fan":              setting(target{signal: "ZONE_fan", argument: "speed"}),
			"set_air_conditioning": setting(target{signal: "air_conditioning", argument: "active"}),
			"get_state": reading(source{"ZONE_temperature", "temperature", tool.Float}, source{"ZONE_fan", "fan_speed", tool.Int},
				source{"air_conditioning", "air_conditioning", tool.Bool}),
		},
		"vehicle.media": {
			"play":       setting(target{signal: "action", value: "PLAY"}),
			"stop":       setting(target{signal: "action", value: "STOP"}),
			"skip":       skip,
			"set_volume": setting(target{signal: "volume", argument: "volume"}),
			"get_state": reading(source{"action", "action", tool.String}, source{"volume", "volume", tool.Int},
				source{"track", "track", tool.String}),
		},
		"vehicle.navigation": {
			"set_destination": setting(target{signal: "latitude", argument: "latitude", within: 1e-5}, target{
				signal: "longitude", argument: "longitude", within: 1e-5,
			}),
			"get_destination": reading(source{"latitude", "latitude", tool.Float}, source{"longitude", "longitude", tool.Float}),
		},
	}[service]
}

func zoned(s *session, signal string, arguments tool.Values) (string, error) {
	zone, _ := arguments["zone"].(string)
	signal = strings.Replace(signal, "ZONE", cmp.Or(zone, "driver"), 1)
	if s.paths[signal] == "" {
		return "", tool.Faultf(tool.InvalidParams, "zone takes driver or passenger")
	}
	return signal, nil
}

func (t target) fill(s *session, arguments tool.Values) (_ target, err error) {
	switch value := arguments[t.argument].(type) {
	case float64:
		t.value = strconv.FormatFloat(value, 'f', -1, 64)
	case int64, bool, string:
		t.value = fmt.Sprint(value)
	}
	if t.value == "" {
		return t, tool.Faultf(tool.InvalidParams, "%s is required", t.argument)
	}
	t.signal, err = zoned(s, t.signal, arguments)
	return t, err
}

func (t target) met(p point) bool {
	want, wantErr := strconv.ParseFloat(t.value, 64)
	got, gotErr := strconv.ParseFloat(p.value, 64)
	return strings.EqualFold(p.value, t.value) || wantErr == nil && gotErr == nil && math.Abs(want-got) <= t.within
}

func setting(templates ...target) method {
	return func(ctx context.Context, s *session, arguments tool.Values) (_ json.RawMessage, err error) {
		targets := make([]target, len(templates))
		for i, t := range templates {
			targets[i], err = t.fill(s, arguments)
			if err != nil {
				return nil, err
			}
		}
		for i, t := range targets {
			if err := s.set(ctx, t.signal, t.value); err != nil && i == 0 {
				return nil, err
			} else if err != nil { // no Fault, for half of it happened
				return nil, fmt.Errorf("the vehicle took the %s but not the %s, so set both again: %s", targets[0].signal,
					t.signal, err.Error())
			}
		}
		return confirm(ctx, func() (bool, error) {
			for _, t := range targets {
				if now, err := s.get(ctx, t.signal); err != nil || !t.met(now) {
					return false, err
				}
			}
			return true, nil
		})
	}
}

// skip has no state to reach, so it looks for a change: in the track, or else in the action.
func skip(ctx context.Context, s *session, arguments tool.Values) (json.RawMessage, error) {
	want := "SKIP_FORWARD"
	if arguments["direction"] == "backward" {
		want = "SKIP_BACKWARD"
	}
	look := func() (track, action point, err error) {
		track, err = s.get(ctx, "track")
		if err == nil {
			action, err = s.get(ctx, "action")
		}
		return track, action, err
	}
	oldTrack, oldAction, err := look()
	if err != nil {
		return nil, tool.AsFault(err, tool.Unavailable)
	}
	if err := s.set(ctx, "action", want); err != nil {
		return nil, err
	}
	return confirm(ctx, func() (bool, error) {
		track, action, err := look()
		return track.value != "" && track.value != oldTrack.value || action.value == want && action != oldAction, err
	})
}

// confirm waits for an accepted change to show. Its error is no Fault, since the change may yet come.
func confirm(ctx context.Context, shown func() (bool, error)) (json.RawMessage, error) {
	for {
		done, err := shown()
		if err != nil {
			return nil, fmt.Errorf("the vehicle accepted the change, but has not shown it: %s", err.Error())
		}
		if done {
			return json.RawMessage(`{"success":true}`), nil
		}
		if !wakeup.Sleep(ctx, pollEvery) {
			return nil, fmt.Errorf("the vehicle accepted the change, but has not shown it: %w", ctx.Err())
		}
	}
}

func reading(sources ...source) method {
	return func(ctx context.Context, s *session, arguments tool.Values) (json.RawMessage, error) {
		output := tool.Values{}
		for _, from := range sources {
			signal, err := zoned(s, from.signal, arguments)
			if err != nil {
				return nil, err
			}
			now, err := s.get(ctx, signal)
			if err != nil {
				return nil, err
			}
			if now.value == "" {
				continue
			}
			output[from.output], err = (tool.Field{Name: from.output, Type: from.kind}).Parse(now.value)
			if err != nil {
				return nil, tool.Faultf(tool.DeviceError, "read %s: %v", s.paths[signal], err)
			}
		}
		if len(output) == 0 {
			return nil, tool.Faultf(tool.DeviceError, "the vehicle has no value for any of these signals").
				WithHint("if it should, check the backend's paths")
		}
		return json.Marshal(output)
	}
}
