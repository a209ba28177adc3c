package media

import (
	"slices"
	"strings"

	"comstar/internal/hub/fetch"
	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice/grammar"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/tool"
)

const (
	maxStations  = 100
	maxNameWords = 6
)

// Config is the media section of agent.yaml.
type Config struct {
	At yamlfile.At
	// Stations are URLs by name. The first is "the radio".
	Stations yamlfile.Entries[string] `yaml:"stations"`
}

// Check reports the section's mistakes.
func (c *Config) Check() {
	if len(c.Stations) > maxStations {
		c.At.Errorf("stations", "there are %d stations; keep up to %d", len(c.Stations), maxStations)
		return
	}
	seen := map[string]string{}
	for _, station := range c.Stations {
		name := key(station.Key)
		switch words := len(skill.Words(station.Key)); {
		case words == 0 || words > maxNameWords:
			c.At.Errorf("stations", "%q cannot be asked for; name a station in 1 to %d words", station.Key, maxNameWords)
		case seen[name] != "":
			c.At.Errorf("stations", "%q and %q sound the same; rename one", seen[name], station.Key)
		case !fetch.IsURL(station.Value):
			c.At.Errorf("stations", "%q takes a URL that starts with https:// or http://", station.Key)
		}
		seen[name] = station.Key
	}
}

// Names lists the stations in the order written.
func (c *Config) Names() (names []string) {
	for _, station := range c.Stations {
		names = append(names, station.Key)
	}
	return names
}

func (c *Config) find(name string) (address, title string, _ error) {
	if i := slices.IndexFunc(c.Names(), func(other string) bool { return key(other) == key(name) }); i >= 0 {
		return c.Stations[i].Value, c.Stations[i].Key, nil
	}
	fault := tool.Faultf(tool.InvalidParams, "there is no station %.80q", name)
	if len(c.Stations) == 0 {
		return "", "", fault.WithHint("give a url, or list some under media.stations in agent.yaml")
	}
	return "", "", fault.WithHint("the stations are %s", strings.Join(c.Names(), ", "))
}

func key(name string) string { return grammar.Key(skill.Words(name)) }
