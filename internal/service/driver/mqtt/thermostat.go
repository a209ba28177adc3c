package mqtt

import (
	"context"
	"slices"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

const (
	occupiedSetpoint = "occupied_heating_setpoint"
	currentSetpoint  = "current_heating_setpoint"
)

// setpoint is the one that counts in a mode.
func (p part) setpoint(mode string) property {
	if p.cooling.name != "" && (mode == "cool" || p.heating.name == "") {
		return p.cooling
	}
	return p.heating
}

func (p part) thermostat(r report) home.Thermostat {
	mode := r.text(p.mode)
	return home.Thermostat{Temperature: r.number(p.temperature), Target: r.number(p.setpoint(mode)), Mode: mode}
}

// SetThermostat refuses what a model cannot do, since the bridge would only log that.
func (d *device) SetThermostat(ctx context.Context, room string, want home.Thermostat) ([]string, error) {
	targets, offline, err := d.inRoom(room)
	if err != nil {
		return nil, err
	}
	commands := make([]command, len(targets))
	for i, t := range targets {
		if want.Target == nil {
			commands[i], err = d.modeCommand(t, want.Mode)
		} else {
			commands[i], err = d.setpointCommand(ctx, t, *want.Target)
		}
		if err != nil {
			return nil, err
		}
	}
	_, err = d.exchange(ctx, commands...)
	return offline, err
}

func (d *device) modeCommand(t target, mode string) (command, error) {
	if !t.mode.settable {
		return command{}, tool.Faultf(tool.InvalidParams, "%s has no mode that can be set", t).WithHint("set its temperature instead")
	}
	if t.modes != nil && !slices.Contains(t.modes, mode) {
		return command{}, tool.Faultf(tool.InvalidParams, "the modes of %s are %v", t, t.modes)
	}
	return d.tell(t, "set", order{{t.mode.name, mode}}, func(r report) bool { return r.text(t.mode) == mode }), nil
}

func (d *device) setpointCommand(ctx context.Context, t target, degrees float64) (command, error) {
	mode, err := d.modeForSetpoint(ctx, t)
	if err != nil {
		return command{}, err
	}
	p := t.setpoint(mode)
	if !p.settable {
		return command{}, tool.Faultf(tool.InvalidParams, "%s has no temperature that can be set", t)
	}
	if p.min != nil && p.max != nil && (degrees < *p.min || degrees > *p.max) {
		return command{}, tool.Faultf(tool.InvalidParams, "%s takes %g to %g", t, *p.min, *p.max)
	}
	degrees = p.nearest(degrees)
	reached := func(r report) bool {
		return home.Thermostat{Target: r.number(p)}.Meets(home.Thermostat{Target: &degrees})
	}
	return d.tell(t, "set", order{{p.name, degrees}}, reached), nil
}

// modeForSetpoint asks for a mode that was not heard, but only if it decides between two setpoints.
func (d *device) modeForSetpoint(ctx context.Context, t target) (string, error) {
	mode := d.lastReport(t).text(t.mode)
	if mode != "" || t.heating.name == "" || t.cooling.name == "" || !t.mode.askable {
		return mode, nil
	}
	answers, err := d.exchange(ctx, d.tell(t, "get", order{{t.mode.name, ""}}, func(r report) bool { return r.text(t.mode) != "" }))
	if err != nil {
		return "", tool.Faultf(tool.Unavailable, "ask %s whether it heats or cools: %s", t, err.Error()).
			WithHint("check the device's power and connection")
	}
	return members(answers[0]).text(t.mode), nil
}

// Thermostat asks only if it must: most run on batteries, and sleep.
func (d *device) Thermostat(ctx context.Context, room string) (home.Thermostat, error) {
	targets, _, err := d.inRoom(room)
	if err != nil {
		return home.Thermostat{}, err
	}
	t := targets[0]
	tells := func(r report) bool { return t.thermostat(r) != home.Thermostat{} }
	if last := d.lastReport(t); tells(last) {
		return t.thermostat(last), nil
	}
	var questions order
	for _, p := range []property{t.temperature, t.setpoint(""), t.mode} {
		if p.askable {
			questions = append(questions, member{p.name, ""})
		}
	}
	if len(questions) == 0 {
		return home.Thermostat{}, unheard(t)
	}
	answers, err := d.exchange(ctx, d.tell(t, "get", questions, tells))
	if err != nil {
		return home.Thermostat{}, err
	}
	return t.thermostat(members(answers[0])), nil
}
