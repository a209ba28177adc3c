package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

type sensorConfig struct {
	Topic       string `yaml:"topic"`
	Property    string `yaml:"property"` // of a JSON object; without one the payload is the reading
	Unit        string `yaml:"unit"`
	Description string `yaml:"description"`
}

// sensors are the configured ones or, without any, every DEVICE/PROPERTY that was listed or heard.
func (d *device) sensors() map[string]sensorConfig {
	sensors := map[string]sensorConfig{}
	for _, entry := range d.config.Sensors {
		sensors[entry.Key] = entry.Value
	}
	if len(sensors) > 0 {
		return sensors
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range d.heardNames() {
		for property, value := range members(d.heard[d.topic(name)].payload) {
			if _, ok := scalar(value); ok && property != "last_seen" {
				sensors[name+"/"+property] = sensorConfig{Topic: d.topic(name), Property: property}
			}
		}
	}
	for owner, n := range d.paired.nodes {
		for _, r := range n.readings {
			name := owner + "/" + r.property
			if _, heard := sensors[name]; heard || r.unit != "" {
				sensors[name] = sensorConfig{d.topic(owner), r.property, r.unit, r.description}
			}
		}
	}
	return sensors
}

// scalar is the text of a JSON string, number or boolean, or of a payload that is not JSON.
func scalar(raw []byte) (text string, ok bool) {
	if json.Unmarshal(raw, &text) != nil {
		text = strings.TrimSpace(string(raw))
		return text, text != "" && text[0] != '{' && text[0] != '['
	}
	return text, text != ""
}

func (d *device) Sensors(context.Context) (list []home.Sensor, err error) {
	sensors := d.sensors()
	for _, name := range slices.Sorted(maps.Keys(sensors)) {
		list = append(list, home.Sensor{Sensor: name, Description: sensors[name].Description, Unit: sensors[name].Unit})
	}
	return list, nil
}

func (d *device) Read(_ context.Context, name string) (home.Reading, error) {
	sensors := d.sensors()
	name, err := home.Pick("sensor", name, slices.Collect(maps.Keys(sensors)))
	if err != nil {
		return home.Reading{}, err
	}
	sensor := sensors[name]
	if err := d.available(sensor.Topic + "/availability"); err != nil {
		return home.Reading{}, err
	}
	last := d.latest(sensor.Topic)
	raw, object := last.payload, members(last.payload)
	if sensor.Property != "" {
		raw = object[sensor.Property]
	}
	text, ok := scalar(raw)
	if !ok {
		return home.Reading{}, tool.Faultf(tool.Unavailable, "no reading of %s has come on %s", name, sensor.Topic).
			WithHint("wait for its next report, or have the device's messages retained")
	}
	return home.Sensor{Sensor: name, Unit: sensor.Unit}.Reading(text, cmp.Or(lastSeen(object["last_seen"]), last.arrived)), nil
}

// lastSeen reads a time in ISO 8601, or in milliseconds since 1970. Anything else is zero.
func lastSeen(raw json.RawMessage) (seen time.Time) {
	var ms int64
	if json.Unmarshal(raw, &ms) == nil && ms > 1e12 {
		return time.UnixMilli(ms)
	}
	_ = json.Unmarshal(raw, &seen)
	return seen
}
