package picture

import (
	"os"
	"slices"
	"strings"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
)

const minSeconds, usualSeconds, maxSeconds = 5, 60, 24 * 60 * 60

// Config is the slideshow section of agent.yaml. Without one, its Folder is empty.
type Config struct {
	At      yamlfile.At
	Folder  string         `yaml:"folder"`
	Seconds int            `yaml:"seconds"`
	Rooms   yamlfile.Names `yaml:"rooms"` // their keys, once checked
}

// Check takes the place of the file that holds the section.
func (c *Config) Check(file yamlfile.At) {
	if !file.Has("slideshow") {
		return
	}
	if strings.TrimSpace(c.Folder) == "" {
		file.Errorf("slideshow", "slideshow needs a folder of photos, as in `folder: /srv/photos`")
		return
	}
	c.Folder = c.At.Path(strings.TrimSpace(c.Folder))
	if info, err := os.Stat(c.Folder); err != nil || !info.IsDir() { // only a warning, since a network share may come later
		c.At.Warnf("folder", "%s is not a folder that the hub can open; there is no slideshow until it is", c.Folder)
	}
	if !c.At.Has("seconds") {
		c.Seconds = usualSeconds
	}
	if c.Seconds < minSeconds || c.Seconds > maxSeconds {
		c.At.Errorf("seconds", "seconds takes %d to %d", minSeconds, maxSeconds)
	}
	if c.At.Has("rooms") && len(c.Rooms) == 0 {
		c.At.Errorf("rooms", "rooms is empty; name some, or leave it out for every room")
	}
	for i, room := range c.Rooms {
		c.Rooms[i] = caller.RoomKey(room)
	}
}

func (c *Config) covers(room string) bool {
	return c.Folder != "" && (len(c.Rooms) == 0 || slices.Contains(c.Rooms, room) || slices.Contains(c.Rooms, caller.AllRooms))
}
