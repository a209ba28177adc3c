// Package zigbeetest plays Zigbee2MQTT, and holds the mqtt driver to what device definitions expose. Start at Check.
// It shares no code with the driver, so that the two cannot share a misreading.
package zigbeetest

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// A Definition is one model of device.
type Definition struct {
	Model      string
	ModelID    string // what such a device calls itself
	Exposes    json.RawMessage
	Endpoints  []string    // the names that a property may end in
	Converters []Converter // in the order that they are tried
}

// A Converter turns a member of a message into a Zigbee command. Without keys or endpoints, it takes any.
type Converter struct {
	Keys, Endpoints []string
	Sets, Gets      bool
}

type expose struct {
	Type, Name, Property, Endpoint string
	Access                         int
	On                             any     `json:"value_on"`
	Off                            any     `json:"value_off"`
	Min                            float64 `json:"value_min"`
	Max                            float64 `json:"value_max"`
	Step                           float64 `json:"value_step"`
	Values                         []any
	Features                       []expose
}

func (e expose) settable() bool { return e.Access&2 != 0 }
func (e expose) askable() bool  { return e.Access&4 != 0 }

func (e expose) feature(name string) expose {
	for _, f := range e.Features {
		if f.Name == name {
			return f
		}
	}
	return expose{}
}

func (e expose) allows(value any) bool {
	switch e.Type {
	case "binary":
		return value == e.On || value == e.Off
	case "enum":
		return slices.Contains(e.Values, value)
	case "numeric":
		number, ok := value.(float64)
		onStep := e.Step == 0 || math.Abs(math.Remainder(number-e.Min, e.Step)) < 1e-6
		return ok && onStep && number >= e.Min && number <= e.Max
	}
	return false
}

// converter routes a property as Zigbee2MQTT's publish extension does: less its endpoint, to the first that takes it.
func (d Definition) converter(property string) Converter {
	key, endpoint := property, ""
	for _, name := range d.Endpoints {
		if rest, ok := strings.CutSuffix(property, "_"+name); ok && len(rest) < len(key) {
			key, endpoint = rest, name
		}
	}
	for _, c := range d.Converters {
		if (c.Keys == nil || slices.Contains(c.Keys, key)) && (c.Endpoints == nil || slices.Contains(c.Endpoints, endpoint)) {
			return c
		}
	}
	return Converter{}
}
