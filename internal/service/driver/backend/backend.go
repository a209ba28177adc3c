// Package backend finds the driver that a backend section names.
package backend

import (
	"maps"
	"slices"
	"strings"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/service/driver"
	"comstar/internal/service/driver/alert"
	"comstar/internal/service/driver/datasync"
	"comstar/internal/service/driver/gpio"
	"comstar/internal/service/driver/homeassistant"
	"comstar/internal/service/driver/httpdriver"
	"comstar/internal/service/driver/mqtt"
	"comstar/internal/service/driver/simulated"
	"comstar/internal/service/driver/sysfs"
	"comstar/internal/service/driver/viss"
)

func loaders(service string) map[string]driver.Loader {
	switch service {
	case alert.Name:
		return map[string]driver.Loader{"terminals": alert.LoadTerminals, "mqtt": alert.LoadMQTT, "http": alert.LoadHTTP}
	case datasync.Name:
		return map[string]driver.Loader{"mqtt": datasync.LoadMQTT, "http": datasync.LoadHTTP}
	}
	return map[string]driver.Loader{
		"http":           httpdriver.Load,
		"mqtt":           mqtt.Load,
		"home_assistant": homeassistant.Load,
		"viss":           viss.Load,
		"gpio":           gpio.Load,
		"sysfs":          sysfs.Load,
		"simulated":      simulated.Load,
	}
}

type head struct {
	yamlfile.Lenient
	driver.Section
}

func (h head) kind() string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(h.Type)), "-", "_")
}

// Load returns the section's type and opener, or reports its mistakes.
func Load(section yamlfile.Raw, service driver.Service) (kind string, open driver.Opener) {
	var h head
	if !section.Decode(&h) {
		return "", nil
	}
	known := loaders(service.Name)
	load := known[h.kind()]
	if load == nil {
		h.At.Errorf("type", "a backend's type for %s is one of %s", service.Name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		return "", nil
	}
	return h.kind(), load(section, service)
}

// UsesTerminals reports whether a section that has loaded puts alerts on the terminals.
func UsesTerminals(section yamlfile.Raw) bool {
	var h head
	return section.Given() && section.Decode(&h) && h.kind() == "terminals"
}
