package zigbeetest

import (
	"math"
	"slices"

	"comstar/internal/protocol/tool"
)

func checkThermostats(t trial, counts *Counts) {
	for _, climate := range t.device.exposes {
		if climate.Type != "climate" {
			continue
		}
		for _, beside := range t.device.exposes {
			if beside.Endpoint == climate.Endpoint {
				climate.Features = append(slices.Clip(climate.Features), beside)
			}
		}
		checkThermostat(t.at(climate), climate, counts)
		counts.Thermostats++
	}
}

func checkThermostat(t trial, climate expose, counts *Counts) {
	temperature, mode := climate.feature("local_temperature"), climate.feature("system_mode")
	heating, cooling := climate.feature("occupied_heating_setpoint"), climate.feature("occupied_cooling_setpoint")
	if heating.Property == "" {
		heating = climate.feature("current_heating_setpoint")
	}
	reading := values{}
	start := func(e expose, name string, value any) {
		t.device.change(e, value)
		if e.Property != "" {
			reading[name] = value
		}
	}
	start(temperature, "temperature", 18.5)
	start(heating, "target", heating.Min)
	start(mode, "mode", "heat")
	if temperature.askable() || heating.askable() || mode.askable() {
		t.reads(reading)
	} else {
		t.refuses("get_state", nil, tool.Unavailable)
		counts.Unaskable++
	}

	if heating.settable() {
		checkSetpoint(t, heating, reading)
	} else {
		t.refuses("set_temperature", values{"temperature": 20}, tool.InvalidParams)
		counts.NoSetpoint++
	}
	if !mode.settable() {
		counts.NoMode++
	}
	for _, name := range []string{"off", "heat", "heat_cool", "auto", "dry", "fan_only", "cool"} {
		if !mode.settable() || !mode.allows(name) {
			t.refuses("set_mode", values{"mode": name}, tool.InvalidParams)
			continue
		}
		t.sets("set_mode", values{"mode": name}, values{mode.Property: name})
		reading["mode"] = name
		if name == "cool" && cooling.settable() {
			checkSetpoint(t, cooling, reading)
		}
		t.reads(reading)
	}
}

// checkSetpoint tries both ends of the range, just beyond them, and a value between two steps.
func checkSetpoint(t trial, setpoint expose, reading values) {
	low, high := max(setpoint.Min, 0), min(setpoint.Max, 100) // the built-in takes no more
	third := min(math.Round((low+3*setpoint.Step)*100)/100, high)
	for _, try := range [][2]float64{{low, low}, {high, high}, {max(third-0.4*setpoint.Step, low), third}} {
		t.sets("set_temperature", values{"temperature": try[0]}, values{setpoint.Property: try[1]})
		reading["target"] = try[1]
		t.reads(reading)
	}
	for _, beyond := range []float64{setpoint.Min - 1, setpoint.Max + 1} {
		if beyond >= 0 && beyond <= 100 {
			t.refuses("set_temperature", values{"temperature": beyond}, tool.InvalidParams)
		}
	}
}
