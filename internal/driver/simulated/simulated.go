package simulated

import (
	"comstar/internal/driver"
	"comstar/internal/yamlfile"
)

// Load is a driver.Loader.
func Load(section yamlfile.Raw, service driver.Service) driver.Opener { return nil }
