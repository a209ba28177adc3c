package viss

import (
	"crypto/tls"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"comstar/internal/platform/endpoint"
	"comstar/internal/platform/origin"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/service/driver"
)

type config struct {
	driver.Section
	URL      string                   `yaml:"url"`
	CAFile   string                   `yaml:"ca_file"`
	TokenEnv string                   `yaml:"token_env"`
	Paths    yamlfile.Entries[string] `yaml:"paths"`
}

// Load is a driver.Loader.
func Load(section yamlfile.Raw, service driver.Service) driver.Opener {
	var cfg config
	if !section.Decode(&cfg) {
		return nil
	}
	methods := methodsOf(service.Name)
	for _, m := range service.Methods {
		if methods[m.Name] == nil {
			cfg.At.Errorf("type",
				"viss serves the built-in methods of vehicle.climate, vehicle.media and vehicle.navigation, not %s of %s", m.Name,
				service.Name)
		}
	}
	s := server{url: cfg.address(), paths: cfg.paths(), client: &http.Client{
		Transport:     &http.Transport{TLSClientConfig: cfg.trust(), DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if cfg.At.Has("token_env") {
		s.token, s.missing = driver.Secret(cfg.At, "token_env", cfg.TokenEnv)
	}
	return func(driver.Env) (driver.Driver, error) {
		return &vehicle{server: s, methods: methods, turn: semaphore.NewWeighted(1)}, nil
	}
}

func (c config) address() string {
	switch address := endpoint.Parse(c.URL, "wss", "ws"); {
	case address == nil:
		c.At.Errorf("url", "url takes an address such as wss://vehicle.local:6443")
	case address.User != nil, address.RawQuery != "":
		c.At.Errorf("url", "url takes no password or query; give a token with token_env")
	case address.Scheme == "ws" && !origin.Loopback(address.Hostname()):
		c.At.Errorf("url", "ws is for this machine only; use wss, with ca_file for a private certificate")
	}
	return c.URL
}

func (c config) trust() *tls.Config {
	if c.CAFile == "" {
		return nil
	}
	trust, err := endpoint.Trust(c.At.Path(c.CAFile))
	if err != nil {
		c.At.Errorf("ca_file", "%s", err)
	}
	return trust
}

func (c config) paths() map[string]string {
	const hvac, infotainment = "Vehicle.Cabin.HVAC.", "Vehicle.Cabin.Infotainment."
	paths := map[string]string{
		"driver_temperature":    hvac + "Station.Row1.Driver.Temperature",
		"driver_fan":            hvac + "Station.Row1.Driver.FanSpeed",
		"passenger_temperature": hvac + "Station.Row1.Passenger.Temperature",
		"passenger_fan":         hvac + "Station.Row1.Passenger.FanSpeed",
		"air_conditioning":      hvac + "IsAirConditioningActive",
		"action":                infotainment + "Media.Action",
		"volume":                infotainment + "Media.Volume",
		"track":                 infotainment + "Media.Played.Track",
		"latitude":              infotainment + "Navigation.DestinationSet.Latitude",
		"longitude":             infotainment + "Navigation.DestinationSet.Longitude",
	}
	for _, entry := range c.Paths {
		signal := strings.ReplaceAll(strings.ToLower(entry.Key), "-", "_")
		if paths[signal] == "" {
			entry.At.Errorf("", "paths takes %s", strings.Join(slices.Sorted(maps.Keys(paths)), ", "))
		} else if !regexp.MustCompile(`^\w+([./]\w+)+$`).MatchString(entry.Value) {
			entry.At.Errorf("", "%s takes one signal's path, such as %s", entry.Key, paths[signal])
		} else {
			paths[signal] = entry.Value
		}
	}
	return paths
}
