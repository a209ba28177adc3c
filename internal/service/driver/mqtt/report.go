package mqtt

import (
	"encoding/json"
	"strings"

	"comstar/internal/protocol/tool"
)

// A report is a device's state, by property.
type report map[string]json.RawMessage

// members is nil for anything but a JSON object.
func members(payload []byte) (r report) {
	_ = json.Unmarshal(payload, &r)
	return r
}

func (r report) number(p property) (value *float64) {
	if p.name == "" || json.Unmarshal(r[p.name], &value) != nil {
		return nil
	}
	return value
}

func (r report) text(p property) (value string) {
	if p.name == "" || json.Unmarshal(r[p.name], &value) != nil {
		return ""
	}
	return value
}

func (d *device) lastReport(t target) report { return members(d.latest(d.topic(t.owner)).payload) }

// An order is a message's members. Their sequence is kept, since Tuya's converter sends them to the device in it.
type order []member

type member struct {
	property string
	value    any
}

func (o order) encode() []byte {
	members := make([]string, len(o))
	for i, m := range o {
		members[i] = string(encode(m.property)) + ":" + string(encode(m.value))
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

// tell addresses one part. Tuya's converter cannot take two parts' properties in one message.
func (d *device) tell(t target, verb string, values order, matches func(report) bool) command {
	topic := d.topic(t.owner)
	return command{topic + "/" + verb, values.encode(), topic, func(answer []byte) bool { return matches(members(answer)) }}
}

func unheard(t target) error {
	return tool.Faultf(tool.Unavailable, "%s cannot be asked for its state, and has reported none since the service started", t).
		WithHint("set it or wait for its next report; with its retain option on in Zigbee2MQTT, its state outlasts a restart")
}
