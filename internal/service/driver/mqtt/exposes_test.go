package mqtt_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"comstar/internal/dev/zigbeetest"
)

// feature describes one property. More is further members, each with a comma before it.
func feature(kind, name, endpoint string, access int, more string) string {
	property := strings.TrimSuffix(name+"_"+endpoint, "_")
	return fmt.Sprintf(`{"type":%q,"name":%q,"property":%q,"endpoint":%q,"access":%d%s}`, kind, name, property, endpoint, access, more)
}

func exposed(kind, endpoint string, features ...string) string {
	return fmt.Sprintf(`{"type":%q,"endpoint":%q,"features":[%s]}`, kind, endpoint, strings.Join(features, ","))
}

func onOff(endpoint string, access int) string {
	return feature("binary", "state", endpoint, access, `,"value_on":"ON","value_off":"OFF"`)
}

func number(name, endpoint string, access int, low, high, step float64) string {
	return feature("numeric", name, endpoint, access, fmt.Sprintf(`,"value_min":%g,"value_max":%g,"value_step":%g`, low, high, step))
}

// These made-up models meet the same contract as the real ones do in `make interop`.
func TestExposes(t *testing.T) {
	t.Parallel()
	modes := func(access int) string {
		return feature("enum", "system_mode", "", access, `,"values":["off","heat","cool"]`)
	}
	zone := func(name string) string {
		return exposed("climate", name, number("local_temperature", name, 5, 0, 50, 0), number("occupied_heating_setpoint", name, 7, 5, 35, 0.1))
	}
	var definitions []zigbeetest.Definition
	add := func(model string, exposes ...string) {
		definitions = append(definitions, zigbeetest.Definition{
			Model: model, Exposes: json.RawMessage("[" + strings.Join(exposes, ",") + "]"),
			Converters: []zigbeetest.Converter{{Sets: true, Gets: true}},
		})
	}
	add("bulb", exposed("light", "", onOff("", 7), number("brightness", "", 7, 0, 254, 0)))
	add("two gangs", exposed("switch", "left", onOff("left", 7)), exposed("switch", "right", onOff("right", 7)))
	add("datapoint dimmer",
		exposed("light", "l1", onOff("l1", 3), number("brightness", "l1", 3, 50, 1000, 0)),
		exposed("light", "l2", onOff("l2", 3), number("brightness", "l2", 3, 0, 10, 0)))
	add("plug with a lamp", exposed("switch", "", onOff("", 7)), exposed("light", "led", onOff("led", 7)))
	add("switch or dimmer", exposed("switch", "", onOff("", 7)), exposed("light", "", onOff("", 7), number("brightness", "", 7, 0, 254, 0)))
	add("relay", exposed("switch", "", feature("binary", "state", "", 7, `,"value_on":true,"value_off":false`)))
	add("lock", exposed("lock", "", feature("binary", "state", "", 7, `,"value_on":"LOCK","value_off":"UNLOCK"`)))
	add("datapoint valve",
		exposed("climate", "", number("local_temperature", "", 1, 0, 50, 0), number("current_heating_setpoint", "", 3, 5, 30, 1), modes(1)),
		exposed("switch", "", `{"type":"binary","name":"state","property":"window_detection","access":3,"value_on":"ON","value_off":"OFF"}`))
	add("heat pump", modes(7),
		exposed("climate", "", number("occupied_heating_setpoint", "", 7, 7, 28, 0.5), number("occupied_cooling_setpoint", "", 7, 16, 32, 0.5)))
	add("floor", zone("l1"), zone("l2"))
	add("display", exposed("climate", "", number("local_temperature", "", 5, 0, 50, 0)))
	add("datapoint switch that claims to answer", exposed("switch", "l1", onOff("l1", 7)))
	last := &definitions[len(definitions)-1]
	last.ModelID, last.Converters[0].Gets = "TS0601", false

	want := zigbeetest.Counts{Models: 11, Lights: 5, Switches: 5, Thermostats: 5, Unaskable: 4, Settings: 1, Twins: 1, NoSetpoint: 1, NoMode: 4}
	if got := zigbeetest.Check(t, definitions); !reflect.DeepEqual(got, want) {
		t.Errorf("counted %+v, want %+v", got, want)
	}
}
