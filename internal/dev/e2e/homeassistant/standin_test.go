package homeassistant

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"

	"comstar/internal/dev/brokertest"
	"comstar/internal/dev/wait"
	"comstar/internal/platform/broker"
)

// A standIn plays Home Assistant's MQTT integration. It knows no topic but those
// that discovery messages give it, and holds them to that integration's rules.
type standIn struct {
	t      *testing.T
	client *broker.Client
	legal  *regexp.Regexp

	mu      sync.Mutex
	devices map[string]discovery // by topic
	last    map[string]string    // payloads, by topic
	heard   map[string]int       // counts, by topic
}

type discovery struct {
	Device struct {
		Identifiers []string
		Name        string
	}
	Origin     struct{ Name string }
	Components map[string]entity
}

type entity struct {
	Platform, Name   string
	UniqueID         string `json:"unique_id"`
	StateTopic       string `json:"state_topic"`
	CommandTopic     string `json:"command_topic"`
	AttributesTopic  string `json:"json_attributes_topic"`
	Availability     []struct{ Topic string }
	AvailabilityMode string `json:"availability_mode"`
	Options          []string
	Min, Max         *float64
}

func listen(t *testing.T, mosquitto *brokertest.Broker, prefix string) *standIn {
	ha := &standIn{
		t: t, client: mosquitto.Client(), legal: regexp.MustCompile(`^` + prefix + `/device/([\w-]+/)?[\w-]+/config$`),
		devices: map[string]discovery{}, last: map[string]string{}, heard: map[string]int{},
	}
	ha.client.Subscribe("#", ha.take)
	return ha
}

func (ha *standIn) take(m broker.Message) {
	ha.mu.Lock()
	defer ha.mu.Unlock()
	ha.heard[m.Topic]++
	if len(m.Payload) == 0 {
		delete(ha.last, m.Topic)
		delete(ha.devices, m.Topic)
		return
	}
	ha.last[m.Topic] = string(m.Payload)
	if ha.legal.MatchString(m.Topic) {
		var d discovery
		if err := json.Unmarshal(m.Payload, &d); err != nil || len(d.Device.Identifiers) == 0 || d.Origin.Name == "" {
			ha.t.Errorf("%s is no device: %s (%v)", m.Topic, m.Payload, err)
		}
		ha.devices[m.Topic] = d
	}
}

func (ha *standIn) forget() {
	ha.mu.Lock()
	defer ha.mu.Unlock()
	clear(ha.devices)
	clear(ha.last)
}

func (ha *standIn) entities(room string) map[string]entity {
	ha.mu.Lock()
	defer ha.mu.Unlock()
	named, taken := map[string]entity{}, map[string]bool{}
	for _, d := range ha.devices {
		for _, e := range d.Components {
			if e.UniqueID == "" || taken[e.UniqueID] {
				ha.t.Errorf("the id %q is not unique", e.UniqueID)
			}
			taken[e.UniqueID] = true
			if d.Device.Name == room+" terminal" {
				named[e.Name] = e
			}
		}
	}
	return named
}

// state is what a dashboard would show.
func (ha *standIn) state(e entity) string {
	ha.mu.Lock()
	defer ha.mu.Unlock()
	for _, a := range e.Availability {
		if ha.last[a.Topic] != "online" || e.AvailabilityMode != "all" {
			return "unavailable"
		}
	}
	text, valid := ha.last[e.StateTopic], false
	switch e.Platform {
	case "number":
		n, err := strconv.ParseFloat(text, 64)
		valid = err == nil && e.Min != nil && e.Max != nil && *e.Min <= n && n <= *e.Max
	case "select":
		valid = slices.Contains(e.Options, text)
	case "switch", "binary_sensor":
		valid = text == "ON" || text == "OFF"
	}
	if !valid {
		return "unknown"
	}
	return text
}

// shows waits for a room's volume, mute, display mode, sleep and online, or with "", for no such device.
func (ha *standIn) shows(room, want string) {
	ha.t.Helper()
	var got string
	defer func() {
		if got != want {
			ha.t.Logf("%s shows %q", room, got)
		}
	}()
	wait.For(ha.t, fmt.Sprintf("%s to show %q", room, want), func() bool {
		got = ""
		if e := ha.entities(room); len(e) > 0 {
			got = fmt.Sprintf("%s %s %s %s %s", ha.state(e["Volume"]), ha.state(e["Mute"]), ha.state(e["Display mode"]), ha.state(e["Sleep"]), ha.state(e["Online"]))
		}
		return got == want
	})
}

func (ha *standIn) set(room, name, payload string) {
	ha.t.Helper()
	ha.say(ha.entities(room)[name].CommandTopic, payload)
}

func (ha *standIn) say(topic, payload string) {
	ha.t.Helper()
	if err := ha.client.Publish(ha.t.Context(), topic, []byte(payload), false); err != nil {
		ha.t.Fatal(err)
	}
}

func (ha *standIn) count(topic string) int {
	ha.mu.Lock()
	defer ha.mu.Unlock()
	return ha.heard[topic]
}

// stored lists the topics on which the broker retains a message.
func stored(t *testing.T, mosquitto *brokertest.Broker) []string {
	fresh := listen(t, mosquitto, "homeassistant")
	defer fresh.client.Close()
	fresh.say("end", "of the retained messages")
	wait.For(t, "the retained messages", func() bool { return fresh.count("end") > 0 })
	fresh.mu.Lock()
	defer fresh.mu.Unlock()
	delete(fresh.last, "end")
	return slices.Sorted(maps.Keys(fresh.last))
}
