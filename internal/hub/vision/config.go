package vision

import (
	"strings"

	"comstar/internal/platform/camera"
	"comstar/internal/platform/recognizer"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
)

// ownCamera, as a room's source, means the camera of that room's terminal.
const ownCamera = "terminal"

// Config is the vision section of agent.yaml.
type Config struct {
	At yamlfile.At
	recognizer.Config
	Cameras      yamlfile.Entries[string] `yaml:"cameras"`
	GuestAllowed bool                     `yaml:"guest_allowed"`
}

// Check reports the section's mistakes. The section may be absent.
func (c *Config) Check() {
	c.Config.Check(c.At)
	for _, key := range []string{"url", "cameras", "guest_allowed", "api_key_env", "min_confidence"} {
		if c.URL == "" && c.At.Has(key) {
			c.At.Errorf("url", "vision needs the url of its server, such as `url: http://127.0.0.1:32168`")
			break
		}
	}
	lines := map[string]int{}
	for _, entry := range c.Cameras {
		room, err := caller.CheckRoom(entry.Key)
		switch {
		case strings.Contains(entry.Key, ":"): // the key holds the source, and perhaps its password
			entry.At.Errorf("", "cameras takes `ROOM: SOURCE`, with a space after the colon")
			continue
		case err != nil:
			entry.At.Errorf("", "%v", err)
		case lines[room] != 0:
			entry.At.Errorf("", "the room %q already has a camera, on line %d", entry.Key, lines[room])
		}
		lines[room] = entry.At.Line
		checkSource(entry)
	}
}

func isOwnCamera(source string) bool { return strings.EqualFold(strings.TrimSpace(source), ownCamera) }

func checkSource(entry yamlfile.Entry[string]) {
	if isOwnCamera(entry.Value) {
		return
	}
	// The shell that runs `comstar check` need not have the hub's secrets.
	if source, err := camera.Expand(entry.Value); err != nil {
		entry.At.Warnf("", "the camera of %q will not work: %v", entry.Key, err)
	} else if err := camera.Check(source); err != nil {
		entry.At.Errorf("", "the camera of %q: %v", entry.Key, err)
	}
}
