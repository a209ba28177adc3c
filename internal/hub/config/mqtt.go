package config

import (
	"strings"

	"comstar/internal/platform/broker"
	"comstar/internal/platform/yamlfile"
)

const maxPrefix = 200

// MQTT is the mqtt section of agent.yaml. Without one, its URL is empty.
type MQTT struct {
	At yamlfile.At
	broker.Config
	DiscoveryPrefix string `yaml:"discovery_prefix"`
}

func (c *Hub) checkMQTT() {
	if !c.At.Has("mqtt") {
		return
	}
	section := &c.MQTT
	section.Check(section.At)
	if !section.At.Has("discovery_prefix") {
		section.DiscoveryPrefix = "homeassistant"
	}
	prefix := strings.TrimRight(strings.TrimSpace(section.DiscoveryPrefix), "/")
	if broker.CheckTopic(prefix) != nil || len(prefix) > maxPrefix || prefix[0] == '$' {
		section.At.Errorf("discovery_prefix", "discovery_prefix takes a topic such as homeassistant: "+
			"up to %d bytes, with no +, # or leading $", maxPrefix)
	}
	section.DiscoveryPrefix = prefix
}
