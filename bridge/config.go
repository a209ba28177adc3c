package bridge

import (
	"cmp"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"comstar/display"
	"comstar/internal/mcp/mcpconfig"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/terminal/buttons"
	"comstar/internal/terminal/camera"
	"comstar/internal/terminal/input"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/setup"
	"comstar/internal/terminal/wake"
)

type config struct {
	At yamlfile.At
	mcpconfig.Providers
	Vision   camera.Config `yaml:"vision"`
	TimeZone string        `yaml:"time_zone"`
	Audio    struct {
		At      yamlfile.At
		Backend string `yaml:"backend"`
		Speaker string `yaml:"speaker"`
		Mic     string `yaml:"mic"`
	} `yaml:"audio"`
	Screen screenConfig    `yaml:"screen"`
	Pins   buttons.Config  `yaml:"pins"`
	Input  input.Config    `yaml:"input"`
	Quiet  room.QuietHours `yaml:"quiet_hours"`
	Wake   wake.Config     `yaml:"wake_word"`
	// NoticeFile names a file whose text, while it has any, is shown on the screen.
	NoticeFile string `yaml:"notice_file"`

	zone *time.Location // nil unless TimeZone is set
}

type screenConfig struct {
	At         yamlfile.At
	Device     string  `yaml:"device"`
	Rotate     int     `yaml:"rotate"`
	Brightness float64 `yaml:"brightness"`
	Hour12     bool    `yaml:"hour12"`
	Captions   bool    `yaml:"captions"`
	Width      int     `yaml:"width"`
	Height     int     `yaml:"height"`
}

// values are the settings that the hub can change, as the file and the flags give them.
func (c *config) values(flags Options) setup.Values {
	return setup.Values{
		Speaker: cmp.Or(flags.Speaker, c.Audio.Speaker), Mic: cmp.Or(flags.Mic, c.Audio.Mic), Wake: c.Wake,
		Rotate: c.Screen.Rotate, Brightness: c.Screen.Brightness, Quiet: c.Quiet, Zone: c.zone,
	}
}

func defaultConfig() config {
	return config{
		Screen: screenConfig{Brightness: 1, Captions: true}, Quiet: room.QuietHours{Brightness: 0.1, Volume: 0.3}, Input: input.Defaults(),
	}
}

// CheckConfig returns the mistakes for which [Run] would refuse a configuration file of this name and text.
func CheckConfig(name string, text []byte) error {
	c := defaultConfig()
	var report yamlfile.Report
	if report.Decode(name, text, &c) {
		c.check()
	}
	if s := c.Screen; s.Device == "virtual" && report.Err() == nil { // only the display knows which sizes it takes
		if opened, err := display.Open(display.Config{Device: s.Device, Width: s.Width, Height: s.Height}); err != nil {
			s.At.Errorf("width", "%s", err)
		} else {
			_ = opened.Close()
		}
	}
	return report.Err()
}

// readConfig returns the defaults when path is empty.
func readConfig(path string) (config, *yamlfile.Report) {
	c, report := defaultConfig(), &yamlfile.Report{}
	if path != "" && report.Load(path, &c) {
		c.check()
	}
	return c, report
}

func loadConfig(path string, log *slog.Logger) (config, error) {
	c, report := readConfig(path)
	for _, warning := range report.Warnings {
		log.Warn(warning)
	}
	return c, report.Err()
}

func (c *config) check() {
	if c.TimeZone != "" {
		var err error
		c.zone, err = time.LoadLocation(strings.TrimSpace(c.TimeZone))
		if err != nil {
			c.At.Errorf("time_zone", "there is no time zone %q; use a name such as Europe/Berlin, with its capitals", c.TimeZone)
		}
	}
	c.Audio.Backend = strings.ToLower(c.Audio.Backend)
	if !slices.Contains([]string{"", "auto", "pulse", "alsa", "virtual", "off"}, c.Audio.Backend) {
		c.Audio.At.Errorf("backend", "backend takes auto, pulse, alsa, virtual or off")
	}
	if !slices.Contains([]int{0, 90, 180, 270}, c.Screen.Rotate) {
		c.Screen.At.Errorf("rotate", "rotate takes 0, 90, 180 or 270")
	}
	if !regexp.MustCompile(`^(|auto|virtual|off|/dev/fb\d+)$`).MatchString(c.Screen.Device) {
		c.Screen.At.Errorf("device", "device takes auto, /dev/fbN, virtual or off")
	}
	if c.Screen.Brightness <= 0 || c.Screen.Brightness > 1 {
		c.Screen.At.Errorf("brightness", "brightness takes a number above 0, up to 1")
	}
	if c.NoticeFile != "" {
		c.NoticeFile = c.At.Path(c.NoticeFile)
	}
	c.Quiet.Check()
	c.Wake.Check()
	c.Vision.Check()
	c.Resolve(c.At)
	c.Pins.Check()
	c.Input.Check()
}
