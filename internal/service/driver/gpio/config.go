package gpio

import (
	"slices"
	"strings"
	"time"

	"periph.io/x/conn/v3/gpio"

	"comstar/internal/platform/pins"
	"comstar/internal/platform/yamlfile"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
	"comstar/internal/service/driver"
)

const maxPulseMS = 60_000

type config struct {
	driver.Section
	ActiveLow bool                     `yaml:"active_low"`
	Rooms     yamlfile.Entries[string] `yaml:"rooms"`
	Methods   yamlfile.Entries[wiring] `yaml:"methods"`
}

// A wiring is what one method does.
type wiring struct {
	At        yamlfile.At
	Action    string `yaml:"action"`
	Pin       string `yaml:"pin"`
	ActiveLow *bool  `yaml:"active_low"`
	To        string `yaml:"to"`
	Argument  string `yaml:"argument"`
	PulseMS   int64  `yaml:"pulse_ms"`
	Pull      string `yaml:"pull"`
	Output    string `yaml:"output"`
}

// Load is a driver.Loader.
func Load(section yamlfile.Raw, service driver.Service) driver.Opener {
	return load(section, service, pins.ByName)
}

func load(section yamlfile.Raw, service driver.Service, find func(string) (gpio.PinIO, error)) driver.Opener {
	var cfg config
	if !section.Decode(&cfg) {
		return nil
	}
	p := plan{pins: map[string]pinSetup{}, rooms: map[string]string{}, methods: map[string]wiring{}}
	if service.Name == "home.lights" && len(cfg.Methods) == 0 {
		p.wireRooms(cfg, service)
	} else {
		p.wireMethods(cfg, service)
	}
	return func(env driver.Env) (driver.Driver, error) { return open(p, find, env), nil }
}

// A plan is a configuration, checked.
type plan struct {
	pins    map[string]pinSetup
	rooms   map[string]string // a room's key to its pin
	methods map[string]wiring
}

type pinSetup struct {
	output, activeLow bool
	pull              gpio.Pull
}

// use records a pin, and returns its usual spelling so that two spellings share one lock.
func (p plan) use(at yamlfile.At, key, name string, setup pinSetup) string {
	name = strings.ToUpper(strings.TrimSpace(name))
	if name == "" {
		at.Errorf(key, "name a pin, such as GPIO17")
	} else if strings.Trim(name, "0123456789") == "" {
		at.Errorf(key, "a number alone could be a place on the header; name the pin, such as GPIO%s", name)
	}
	if before, used := p.pins[name]; used {
		if before.activeLow != setup.activeLow || !before.output && !setup.output && before.pull != setup.pull {
			at.Errorf(key, "%s has another active_low or pull elsewhere", name)
		}
		setup.output = setup.output || before.output
	}
	p.pins[name] = setup
	return name
}

func (p plan) wireRooms(cfg config, service driver.Service) {
	if len(cfg.Rooms) == 0 {
		cfg.At.Errorf("rooms", "give each room its pin, such as rooms: {kitchen: GPIO17}")
	}
	for _, room := range cfg.Rooms {
		key := caller.RoomKey(room.Key)
		if p.rooms[key] != "" {
			room.At.Errorf("", "the room %s is given twice", room.Key)
		}
		p.rooms[key] = p.use(room.At, "", room.Value, pinSetup{output: true, activeLow: cfg.ActiveLow})
	}
	for _, m := range service.Methods {
		if m.Name != "set_state" && m.Name != "get_state" {
			cfg.At.Errorf("type", "gpio serves set_state and get_state of home.lights, not %s", m.Name)
		}
	}
}

func (p plan) wireMethods(cfg config, service driver.Service) {
	if cfg.At.Has("rooms") {
		cfg.At.Errorf("rooms", "rooms is for home.lights, in place of methods")
	}
	pulls := map[string]gpio.Pull{"": gpio.PullNoChange, "up": gpio.PullUp, "down": gpio.PullDown, "none": gpio.Float}
	for _, entry := range cfg.Methods {
		w := entry.Value
		i := slices.IndexFunc(service.Methods, func(m driver.Method) bool { return m.Name == entry.Key })
		if i < 0 {
			entry.At.Errorf("", "%s has no method %s", service.Name, entry.Key)
			continue
		}
		w.Action, w.To = strings.ToLower(w.Action), strings.ToLower(w.To)
		w.check(service.Methods[i])
		pull, known := pulls[strings.ToLower(w.Pull)]
		if !known {
			w.At.Errorf("pull", "pull takes up, down or none")
		}
		setup := pinSetup{output: w.Action != "read", activeLow: cfg.ActiveLow, pull: pull}
		if w.ActiveLow != nil {
			setup.activeLow = *w.ActiveLow
		}
		w.Pin = p.use(w.At, "pin", w.Pin, setup)
		p.methods[entry.Key] = w
	}
	for _, m := range service.Methods {
		if _, wired := p.methods[m.Name]; !wired {
			cfg.At.Errorf("methods", "say what %s does, such as methods: {%[1]s: {action: pulse, pin: GPIO17, pulse_ms: 500}}", m.Name)
		}
	}
}

func (w wiring) check(m driver.Method) {
	var foreign []string
	argument, _ := m.Input.Find(w.Argument)
	switch w.Action {
	case "set":
		foreign = []string{"pulse_ms", "pull", "output"}
		fixed := w.Argument == "" && (w.To == "on" || w.To == "off")
		if given := w.To == "" && isSwitch(argument); !fixed && !given {
			w.At.Errorf("argument", "set takes either to: on or off, or argument: a bool or on/off input of %s", m.Name)
		}
	case "pulse":
		foreign = []string{"to", "pull", "output"}
		if w.PulseMS < 1 || w.PulseMS > maxPulseMS {
			w.At.Errorf("pulse_ms", "pulse_ms takes 1 to %d", maxPulseMS)
		}
		if w.Argument != "" && argument.Type != tool.Int {
			w.At.Errorf("argument", "argument names an int input of %s, in milliseconds", m.Name)
		}
	case "read":
		foreign = []string{"to", "argument", "pulse_ms"}
		if output, _ := m.Output.Find(w.Output); !isSwitch(output) {
			w.At.Errorf("output", "output names a bool or on/off output of %s", m.Name)
		}
	default:
		w.At.Errorf("action", "action takes set, pulse or read")
		return
	}
	if w.Action != "read" && !m.SideEffect {
		w.At.Errorf("action", "%s says side_effect: false, so it cannot %s a pin", m.Name, w.Action)
	}
	for _, key := range foreign {
		if w.At.Has(key) {
			w.At.Errorf(key, "%s takes no %s", w.Action, key)
		}
	}
}

func isSwitch(f tool.Field) bool {
	return f.Type == tool.Bool || slices.Equal(slices.Sorted(slices.Values(f.Values)), []string{"off", "on"})
}

// length is the pulse's: pulse_ms, or less if the caller says so.
func (w wiring) length(arguments tool.Values) (time.Duration, error) {
	ms, given := arguments[w.Argument].(int64)
	if !given {
		ms = w.PulseMS
	}
	if ms < 1 || ms > w.PulseMS {
		return 0, tool.Faultf(tool.InvalidParams, "%s takes 1 to %d", w.Argument, w.PulseMS)
	}
	return time.Duration(ms) * time.Millisecond, nil
}
