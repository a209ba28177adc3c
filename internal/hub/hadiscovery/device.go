package hadiscovery

import (
	"cmp"
	"encoding/json"
	"strconv"

	"comstar/internal/build"
	"comstar/internal/protocol/terminal"
)

// A view is all that Home Assistant is told of a room.
type view struct {
	name, version string
	online        bool
	verdict       verdict
	reading
}

// A reading is what a terminal last said.
type reading struct {
	answers, speaker, sleeping bool
	level                      terminal.Level
	mode                       string // empty until one is seen
}

// A retained message is kept by the broker. One with no payload is not known now.
type retained struct{ topic, payload string }

// messages lists a room's messages in the order to send them, the same topics for any view.
// Online is first, since onLeftover looks for it. Values precede availability,
// so that a control never comes back showing an old one.
func (t topics) messages(id string, v view) []retained {
	answers := v.online && v.answers
	speaker := answers && v.speaker
	return []retained{
		{t.room(id, onlineLeaf), either(v.online, on, off)},
		{t.room(id, problemsLeaf), v.verdict.attributes},
		{t.room(id, problemLeaf), either(v.verdict.failed, on, off)},
		{t.room(id, volumeKey), either(speaker, strconv.Itoa(v.level.Percent), "")},
		{t.room(id, muteKey), either(speaker, either(v.level.Muted, on, off), "")},
		{t.room(id, displayKey), either(answers, cmp.Or(v.mode, unknown), "")},
		{t.room(id, sleepKey), either(answers, either(v.sleeping, on, off), "")},
		{t.room(id, answersLeaf), either(answers, available, unavailable)},
		{t.room(id, speakerLeaf), either(speaker, available, unavailable)},
		{t.config(id), t.describe(id, v)},
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

type discoveryMessage struct {
	Device     device               `json:"device"`
	Origin     origin               `json:"origin"`
	Components map[string]component `json:"components"`
}

type device struct {
	Identifiers   []string `json:"identifiers"`
	Name          string   `json:"name"`
	Manufacturer  string   `json:"manufacturer"`
	Model         string   `json:"model"`
	Version       string   `json:"sw_version,omitempty"`
	SuggestedArea string   `json:"suggested_area,omitempty"`
}

type origin struct {
	Name    string `json:"name"`
	Version string `json:"sw_version"`
}

type component struct {
	Platform         string         `json:"platform,omitempty"`
	Name             string         `json:"name"`
	UniqueID         string         `json:"unique_id"`
	Icon             string         `json:"icon,omitempty"`
	DeviceClass      string         `json:"device_class,omitempty"`
	StateTopic       string         `json:"state_topic,omitempty"`
	AttributesTopic  string         `json:"json_attributes_topic,omitempty"`
	CommandTopic     string         `json:"command_topic,omitempty"`
	Availability     []availability `json:"availability"`
	AvailabilityMode string         `json:"availability_mode"`
	Options          []string       `json:"options,omitempty"`
	Min              *int           `json:"min,omitempty"`
	Max              *int           `json:"max,omitempty"`
	Unit             string         `json:"unit_of_measurement,omitempty"`
}

type availability struct {
	Topic string `json:"topic"`
}

// describe returns a room's discovery message. It has no template, so a name is only ever text.
func (t topics) describe(id string, v view) string {
	unique := t.device(id)
	message := discoveryMessage{
		Device: device{
			Identifiers: []string{unique}, Name: v.name + " terminal", SuggestedArea: v.name,
			Manufacturer: "comstar", Model: "Terminal", Version: v.version,
		},
		Origin:     origin{Name: "comstar", Version: build.Version},
		Components: map[string]component{},
	}
	add := func(key, needs string, c component) {
		c.UniqueID, c.StateTopic = unique+"_"+key, t.room(id, key)
		c.Availability, c.AvailabilityMode = []availability{{t.status()}}, "all"
		if needs != "" {
			c.CommandTopic = c.StateTopic + commandLevel
			c.Availability = append(c.Availability, availability{t.room(id, needs)})
		}
		if c.Platform == "notify" { // which has no state
			c.StateTopic = ""
		}
		message.Components[key] = c
	}
	add(volumeKey, speakerLeaf, component{Platform: "number", Name: "Volume", Icon: "mdi:volume-high",
		Min: new(0), Max: new(100), Unit: "%"})
	add(muteKey, speakerLeaf, component{Platform: "switch", Name: "Mute", Icon: "mdi:volume-off"})
	add(displayKey, answersLeaf, component{Platform: "select", Name: "Display mode", Icon: "mdi:monitor", Options: modes()})
	add(sleepKey, answersLeaf, component{Platform: "switch", Name: "Sleep", Icon: "mdi:sleep"})
	add(announceKey, speakerLeaf, component{Platform: "notify", Name: "Announce", Icon: "mdi:bullhorn"})
	add(onlineLeaf, "", component{Platform: "binary_sensor", Name: "Online", DeviceClass: "connectivity"})
	message.Components[problemLeaf] = t.problemSensor(unique, t.room(id, problemLeaf), t.room(id, problemsLeaf))
	encoded, _ := json.Marshal(message)
	return string(encoded)
}
