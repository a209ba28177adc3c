package config_test

import (
	"strings"
	"testing"
)

func TestTheMQTTSection(t *testing.T) {
	const section = "mqtt:\n  url: tcp://127.0.0.1:1883\n"
	for text, want := range map[string]string{
		"slow: []": "", section: "homeassistant", section + "  discovery_prefix: home/ha/": "home/ha",
		section + "  discovery_prefix: " + strings.Repeat("a", 200): strings.Repeat("a", 200),
	} {
		if c, err := load(t, map[string]string{"agent.yaml": text}); err != nil || c.MQTT.DiscoveryPrefix != want || (c.MQTT.URL == "") != (want == "") {
			t.Errorf("%q: got %+v and %v", text, c.MQTT, err)
		}
	}
	mistakes := map[string]string{"mqtt:": "agent.yaml:1: a broker's url", section + "  password: x": "agent.yaml:3: unknown key"}
	for _, prefix := range []string{"", "/", "ha/#", "a/+", "$SYS", strings.Repeat("a", 201)} {
		mistakes[section+"  discovery_prefix: "+prefix] = "agent.yaml:3: discovery_prefix takes"
	}
	for text, want := range mistakes {
		if _, err := load(t, map[string]string{"agent.yaml": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
