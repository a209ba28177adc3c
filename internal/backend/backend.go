// Package backend finds the driver that a backend section names.
package backend

import (
	"maps"
	"slices"
	"strings"

	"comstar/internal/driver"
	"comstar/internal/driver/gpio"
	"comstar/internal/driver/homeassistant"
	"comstar/internal/driver/httpdriver"
	"comstar/internal/driver/mqtt"
	"comstar/internal/driver/simulated"
	"comstar/internal/driver/sysfs"
	"comstar/internal/driver/viss"
	"comstar/internal/yamlfile"
)

func loaders() map[string]driver.Loader {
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

// Load returns the section's type and opener, or reports its mistakes.
func Load(section yamlfile.Raw, service driver.Service) (kind string, open driver.Opener) {
	var head struct {
		yamlfile.Lenient
		driver.Section
	}
	if !section.Decode(&head) {
		return "", nil
	}
	kind = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(head.Type)), "-", "_")
	load, known := loaders()[kind]
	if !known {
		head.At.Errorf("type", "a backend's type is one of %s", strings.Join(slices.Sorted(maps.Keys(loaders())), ", "))
		return "", nil
	}
	return kind, load(section, service)
}
