package zigbeetest

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/platform/broker"
)

// A device is one that the bridge plays. Like the real bridge, it answers with its whole state.
type device struct {
	Definition
	t       *testing.T
	name    string
	exposes []expose

	mu       sync.Mutex
	state    map[string]any
	set      map[string]any // since the last look
	asked    int            // likewise
	unrouted bool           // a message that its exposes allow had no converter; it was answered, so that the check goes on
}

// play lists the definitions as paired devices, and answers for them until the test ends.
func play(t *testing.T, b *brokertest.Broker, definitions []Definition) (devices []*device) {
	var list []any
	byTopic := map[string]*device{}
	for i, definition := range definitions {
		d := &device{Definition: definition, t: t, name: "floor/device " + strconv.Itoa(i), state: map[string]any{}, set: map[string]any{}}
		if err := json.Unmarshal(d.Exposes, &d.exposes); err != nil {
			t.Fatalf("%s: %v", d.Model, err)
		}
		devices = append(devices, d)
		byTopic["zigbee2mqtt/"+d.name] = d
		list = append(list, values{"friendly_name": d.name, "model_id": d.ModelID, "definition": values{"exposes": d.Exposes}})
	}
	b.Retain("zigbee2mqtt/bridge/devices", string(encode(t, list)))
	b.Device("zigbee2mqtt/floor/+/+", func(m broker.Message) broker.Message {
		topic := path.Dir(m.Topic)
		return broker.Message{Topic: topic, Payload: byTopic[topic].answer(path.Base(m.Topic), m.Payload)}
	})
	return devices
}

func (d *device) answer(verb string, payload []byte) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	var message map[string]any
	if json.Unmarshal(payload, &message) != nil || len(message) == 0 {
		d.t.Errorf("%s was sent %s", d.Model, payload)
	}
	endpoints, answered := map[string]bool{}, verb == "set"
	for property, value := range message {
		e := d.expose(property)
		endpoints[e.Endpoint] = true
		switch {
		case verb == "set" && e.settable() && e.allows(value):
			d.state[property], d.set[property] = value, value
			d.unrouted = d.unrouted || !d.converter(property).Sets
		case verb == "get" && e.askable():
			d.asked++
			answered = answered || d.converter(property).Gets
		default:
			d.t.Errorf("%s does not take %s %s: %v", d.Model, verb, property, value)
		}
	}
	d.unrouted = d.unrouted || !answered
	if len(endpoints) > 1 {
		d.t.Errorf("%s was sent %s, but Tuya's converter takes one endpoint a message", d.Model, payload)
	}
	return encode(d.t, d.state)
}

func (d *device) expose(property string) expose {
	for _, e := range d.exposes {
		for _, f := range slices.Concat([]expose{e}, e.Features) {
			if f.Property == property {
				return f
			}
		}
	}
	return expose{}
}

// change is what somebody does at the device itself. Nothing is reported.
func (d *device) change(e expose, value any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e.Property != "" {
		d.state[e.Property] = value
	}
}

// look returns what was set, and how much was asked, since the last look.
func (d *device) look() (set map[string]any, asked int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	set, asked = maps.Clone(d.set), d.asked
	clear(d.set)
	d.asked = 0
	return set, asked
}

func encode(t *testing.T, value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		t.Error(err)
	}
	return data
}
