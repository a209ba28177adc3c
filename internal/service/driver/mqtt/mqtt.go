// Package mqtt drives devices through a broker: Zigbee2MQTT's, alarm panels, and the user's own.
package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"comstar/internal/platform/broker"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/home"
)

type config struct {
	driver.Section
	broker.Config
	BaseTopic         string                         `yaml:"base_topic"`
	Rooms             home.Rooms                     `yaml:"rooms"`
	Sensors           yamlfile.Entries[sensorConfig] `yaml:"sensors"`
	StateTopic        string                         `yaml:"state_topic"`
	CommandTopic      string                         `yaml:"command_topic"`
	EventTopic        string                         `yaml:"event_topic"`
	AvailabilityTopic string                         `yaml:"availability_topic"`
	ActionKey         string                         `yaml:"action_key"`
}

// Load is a driver.Loader.
func Load(section yamlfile.Raw, service driver.Service) driver.Opener {
	var c config
	if !section.Decode(&c) {
		return nil
	}
	c.check(service)
	return func(env driver.Env) (driver.Driver, error) {
		d := &device{config: c, service: service.Name, heard: map[string]message{}, waiters: map[*waiter]bool{}}
		d.client = broker.Connect(c.Config, broker.Options{Log: env.Log, OnLost: d.doubt})
		for _, filter := range c.filters(service.Name) {
			d.client.Subscribe(filter, d.hear)
		}
		return d, nil
	}
}

func (c *config) check(service driver.Service) {
	name, at := service.Name, c.At
	c.Check(at)
	own := home.Methods(name) == nil
	if !own {
		home.CheckMethods(at, service)
	} else if name == "vehicle.climate" || name == "vehicle.media" || name == "vehicle.navigation" {
		at.Errorf("type", "mqtt cannot serve %s; use viss", name)
	}
	home.OnlyFor(at, name == home.Lights || name == home.Thermostats, name, "rooms")
	home.OnlyFor(at, name == home.Sensors, name, "sensors")
	home.OnlyFor(at, name != home.Security, name, "base_topic")
	home.OnlyFor(at, name == home.Security, name, "state_topic", "command_topic", "event_topic", "action_key")
	home.OnlyFor(at, own || name == home.Security, name, "availability_topic")
	home.CheckRooms(c.Rooms, broker.CheckTopic)

	c.BaseTopic = strings.TrimSuffix(c.BaseTopic, "/")
	if own {
		c.BaseTopic = cmp.Or(c.BaseTopic, "comstar/"+name)
	}
	c.BaseTopic = cmp.Or(c.BaseTopic, "zigbee2mqtt")
	c.StateTopic = cmp.Or(c.StateTopic, "home/alarm")
	c.CommandTopic = cmp.Or(c.CommandTopic, c.StateTopic+"/set")
	c.EventTopic = cmp.Or(c.EventTopic, besideState(c.StateTopic))
	c.ActionKey = cmp.Or(c.ActionKey, "action")
	if c.ActionKey == "code" {
		at.Errorf("action_key", "the key code holds the code")
	}
	if c.CommandTopic == c.StateTopic {
		at.Errorf("command_topic", "commands and states need topics of their own")
	}
	if at.Has("event_topic") && (c.EventTopic == c.StateTopic || c.EventTopic == c.CommandTopic) {
		at.Errorf("event_topic", "events need a topic of their own")
	}
	checkTopic(at, "event_topic", c.EventTopic)
	checkTopic(at, "base_topic", c.BaseTopic)
	checkTopic(at, "state_topic", c.StateTopic)
	checkTopic(at, "command_topic", c.CommandTopic)
	checkTopic(at, "availability_topic", c.AvailabilityTopic)
	for _, sensor := range c.Sensors {
		if err := broker.CheckTopic(sensor.Value.Topic); err != nil {
			sensor.At.Errorf("topic", "the sensor %s needs a topic: %s", sensor.Key, err)
		}
	}
}

func checkTopic(at yamlfile.At, key, topic string) {
	if err := broker.CheckTopic(topic); err != nil && at.Has(key) {
		at.Errorf(key, "%s", err)
	}
}

func (c *config) filters(service string) (filters []string) {
	if c.AvailabilityTopic != "" {
		filters = append(filters, c.AvailabilityTopic)
	}
	if service == home.Security && c.EventTopic != "" {
		filters = append(filters, c.EventTopic)
	}
	if service == home.Security {
		return append(filters, c.StateTopic)
	} else if home.Methods(service) == nil {
		return append(filters, c.replyTopic("+"))
	}
	for _, sensor := range c.Sensors {
		if !strings.HasPrefix(sensor.Value.Topic, c.BaseTopic+"/") {
			filters = append(filters, sensor.Value.Topic)
		}
	}
	return append(filters, c.BaseTopic+"/#")
}

// A device is all that one service reaches through the broker.
type device struct {
	config
	service string
	client  *broker.Client

	mu      sync.Mutex
	heard   map[string]message // the latest on each topic
	waiters map[*waiter]bool
	paired  list // from bridge/devices
	groups  list
	ranks   map[string]rank // made when it is needed
	count   uint64          // of messages remembered
	started time.Time       // when Zigbee2MQTT last said that it was online
}

type message struct {
	payload []byte
	arrived time.Time // zero if it was retained or cached
	order   uint64    // a later message has a higher one
}

func (d *device) Do(ctx context.Context, request driver.Request) (json.RawMessage, error) {
	if err := d.reachable(ctx); err != nil {
		return nil, err
	}
	if home.Methods(d.service) == nil {
		return d.ask(ctx, request)
	}
	return home.Do(ctx, d, d.service, request)
}

func (d *device) Health(ctx context.Context) error {
	if err := d.reachable(ctx); err != nil || !d.needsBridge() {
		return err
	}
	return d.checkBridge(ctx)
}

// reachable is all that a call needs, so devices still work where nothing is retained.
func (d *device) reachable(ctx context.Context) error {
	if err := d.client.Ping(ctx); err != nil {
		return err
	}
	return d.available(cmp.Or(d.AvailabilityTopic, d.topic("bridge/state")))
}

func (d *device) Close() error { return d.client.Close() }
