package mqtt

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"comstar/internal/platform/broker"
	"comstar/internal/service/driver/home"
)

// What is remembered. Topics that the configuration names are kept even past maxTopics.
const (
	maxTopics = 2048
	maxState  = 16 << 10
)

// cacheWindow is how near to Zigbee2MQTT's "online" a state counts as one from its cache, whose age is unknown.
const cacheWindow = 10 * time.Second

// A rank says which topics are forgotten first.
type rank int

const (
	stray  rank = iota
	listed      // by the bridge, as a device or a group
	configured
)

// rank needs mu.
func (d *device) rank(topic string) rank {
	if d.ranks == nil {
		d.ranks = d.rankTopics()
	}
	return d.ranks[topic]
}

func (d *device) rankTopics() map[string]rank {
	ranks := map[string]rank{}
	set := func(topic string, r rank) { ranks[topic], ranks[topic+"/availability"] = r, r }
	for _, nodes := range []map[string]*node{d.paired.nodes, d.groups.nodes} {
		for name := range nodes {
			set(d.topic(name), listed)
		}
	}
	for _, room := range d.Rooms {
		for _, name := range room.Value {
			owner, _ := d.split(name)
			set(d.topic(owner), configured)
		}
	}
	for _, sensor := range d.config.Sensors {
		set(sensor.Value.Topic, configured)
	}
	for _, topic := range []string{d.StateTopic, d.AvailabilityTopic, d.topic("bridge/state")} {
		ranks[topic] = configured
	}
	return ranks
}

// remember needs mu.
func (d *device) remember(m broker.Message) {
	d.count++
	kept := message{payload: m.Payload, order: d.count}
	if d.service == home.Lights || d.service == home.Thermostats {
		kept.payload = merge(d.heard[m.Topic].payload, m.Payload)
	}
	if !m.Retained && m.Topic == d.topic("bridge/state") && word(m.Payload) == "online" {
		d.noteStart()
	}
	if !m.Retained && !d.cached(m.Topic, time.Now()) {
		kept.arrived = time.Now()
	}
	d.heard[m.Topic] = kept
	if len(d.heard) > maxTopics {
		d.forgetOne()
	}
}

// merge keeps what a report leaves out: with cache_state off, each has only what changed.
func merge(earlier, later []byte) []byte {
	all, changed := members(earlier), members(later)
	if all == nil || changed == nil {
		return later
	}
	maps.Copy(all, changed)
	if merged := encode(all); len(merged) <= maxState {
		return merged
	}
	return later
}

// forgetOne drops the topic of the lowest rank that has been silent longest. It needs mu.
func (d *device) forgetOne() {
	lowest, oldest, victim := configured, uint64(0), ""
	for topic, m := range d.heard {
		r := d.rank(topic)
		if cmp.Or(cmp.Compare(r, lowest), cmp.Compare(m.order, oldest)) < 0 {
			lowest, oldest, victim = r, m.order, topic
		}
	}
	delete(d.heard, victim)
}

// noteStart needs mu. The cached states may have come just before the bridge's "online".
func (d *device) noteStart() {
	d.started = time.Now()
	for topic, m := range d.heard {
		if d.cached(topic, m.arrived) {
			m.arrived = time.Time{}
			d.heard[topic] = m
		}
	}
}

func (d *device) cached(topic string, arrived time.Time) bool {
	return strings.HasPrefix(topic, d.BaseTopic+"/") && arrived.Sub(d.started).Abs() < cacheWindow
}
