package mqtt

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver/home"
)

// What is kept of bridge/devices, and again of bridge/groups.
const (
	maxNodes   = 2048
	maxExposes = 256 << 10 // bytes, of one device
	maxKept    = 16384     // parts or readings, of all devices
)

// bridgePatience is how long the health check waits for the retained bridge/state.
const bridgePatience = time.Second

// A list is what one service needs of the bridge's devices, or of its groups.
type list struct {
	nodes   map[string]*node // by name; nil until a list is heard
	problem string           // why some are missing
}

type node struct {
	described  bool // if not, its properties are taken to be the usual ones
	disabled   bool
	datapoints bool // it speaks Tuya's own protocol, and reports each change
	parts      []part
	readings   []reading
}

type listEntry struct {
	Name       string `json:"friendly_name"`
	ModelID    string `json:"model_id"`
	Disabled   bool
	Definition struct{ Exposes json.RawMessage }
	Members    []struct{} // of a group
}

// parseList reads one entry at a time, since a list can be megabytes. It keeps what it can of odd ones.
func parseList(payload []byte, service string) (l list) {
	decoder := json.NewDecoder(bytes.NewReader(payload))
	if first, _ := decoder.Token(); first != json.Delim('[') {
		return l
	}
	l.nodes = map[string]*node{}
	for kept := 0; decoder.More(); {
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			l.problem = "is not valid JSON"
			break
		}
		var entry listEntry
		_ = json.Unmarshal(raw, &entry)
		if len(entry.Definition.Exposes) > maxExposes {
			l.problem = fmt.Sprintf("describes %.64q in more than %d bytes", entry.Name, maxExposes)
			entry.Definition.Exposes = nil
		}
		n := entry.node(service)
		kept += len(n.parts) + len(n.readings)
		if len(l.nodes) == maxNodes || kept > maxKept {
			l.problem = fmt.Sprintf("has more than %d entries, or %d lights, thermostats or readings", maxNodes, maxKept)
			break
		}
		if entry.Name != "" {
			l.nodes[entry.Name] = n
		}
	}
	return l
}

func (e listEntry) node(service string) *node {
	var exposes []expose
	_ = json.Unmarshal(e.Definition.Exposes, &exposes)
	emptyGroup := e.Members != nil && len(e.Members) == 0
	n := &node{described: len(exposes) > 0 || emptyGroup, disabled: e.Disabled, datapoints: e.ModelID == "TS0601"}
	switch service {
	case home.Lights:
		n.parts = lightsOf(exposes)
	case home.Thermostats:
		n.parts = thermostatsOf(exposes)
	case home.Sensors:
		n.readings = readingsOf(exposes)
	}
	return n
}

// needsBridge reports whether the service's devices are Zigbee2MQTT's.
func (d *device) needsBridge() bool {
	if d.service != home.Sensors {
		return d.service == home.Lights || d.service == home.Thermostats
	}
	below := func(s yamlfile.Entry[sensorConfig]) bool { return strings.HasPrefix(s.Value.Topic, d.BaseTopic+"/") }
	return len(d.config.Sensors) == 0 || slices.ContainsFunc(d.config.Sensors, below)
}

func (d *device) checkBridge(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bridgePatience)
	defer cancel()
	topic := d.topic("bridge/state")
	if word(d.awaitAny(ctx, topic)) != "online" {
		return tool.Faultf(tool.Unavailable, "the broker answers, but Zigbee2MQTT has not said online on %s", topic).
			WithHint("check that it runs, uses this broker and base_topic, and retains its messages")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, l := range map[string]list{"bridge/devices": d.paired, "bridge/groups": d.groups} {
		if l.problem != "" {
			return tool.Faultf(tool.DeviceError, "%s %s, so some of it is ignored", d.topic(name), l.problem).
				WithHint("check Zigbee2MQTT's devices; a network this large needs splitting between base topics")
		}
	}
	return nil
}

// awaitAny returns the latest message on a topic, or else the next, retained or not. It gives nothing if ctx ends first.
func (d *device) awaitAny(ctx context.Context, topic string) []byte {
	w := &waiter{command{answers: topic, matches: func([]byte) bool { return true }}, make(chan []byte, 1), true}
	d.mu.Lock()
	last, heard := d.heard[topic]
	if heard {
		w.answer <- last.payload
	} else {
		d.waiters[w] = true
	}
	d.mu.Unlock()
	select {
	case payload := <-w.answer:
		return payload
	case <-ctx.Done():
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.waiters, w)
		return nil
	}
}
