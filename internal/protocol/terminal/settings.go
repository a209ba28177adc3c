package terminal

import (
	"time"

	"comstar/internal/protocol/tool"
)

// These routes are the operator's. No tool leads to them, and none of them touches the microphone's mute.
var (
	// SettingsRoute opens no device.
	SettingsRoute = Route[None, Settings]{Path: "/v1/settings", MaxAnswer: 64 << 10}
	// ChangeSettingsRoute tries a change, and keeps all of it or none.
	ChangeSettingsRoute = Route[SettingsChange, SettingsChanged]{Path: "/v1/settings/change", MaxAnswer: 64 << 10}
	// MicLevelRoute measures the microphone for LevelTime. The room is shown that the terminal listens.
	MicLevelRoute = Route[None, MicLevel]{Path: "/v1/mic-level", MaxAnswer: 4 << 10}
)

// The names of the settings.
const (
	SpeakerSetting    = "speaker"
	MicSetting        = "microphone"
	WakeWordSetting   = "wake_word"
	RotationSetting   = "rotation"
	BrightnessSetting = "brightness"
	QuietSetting      = "quiet_hours"
	ZoneSetting       = "time_zone"
)

// What a setting takes besides its own values.
const (
	Auto = "auto" // the best speaker or microphone there is, or the hub's time zone
	Off  = "off"  // no wake word, or no quiet hours
)

// Where a setting's value comes from.
const (
	FromFile = "file" // the terminal's configuration, a flag or the default
	FromHub  = "hub"
	FromTool = "tool" // screen_set
)

const (
	// MaxSetting bounds a value, in bytes.
	MaxSetting = 256
	// MaxDevices bounds Settings.Devices.
	MaxDevices = 64
	// LevelTime is the length of sound that one MicLevel sums up.
	LevelTime = 200 * time.Millisecond
	// Silence is the level, in dBFS, of sound in which every sample is the same.
	Silence = -100
)

// Settings are how a terminal is set up, and what it could use.
type Settings struct {
	Settings  []Setting `json:"settings"`
	Devices   []Device  `json:"devices"`
	WakeWords []string  `json:"wake_words"` // those built in
	MicMuted  bool      `json:"mic_muted"`
	Notes     []string  `json:"notes,omitempty"` // such as that a change was undone
}

// A Setting's values are written as a person would type them.
type Setting struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	From    string `json:"from"`
	File    string `json:"file"`              // the value after a reset
	Using   string `json:"using,omitempty"`   // the name of the device that it has led to
	Problem string `json:"problem,omitempty"` // why its part does not work now
}

// A Device is a speaker, a microphone or a screen.
type Device struct {
	Kind  string `json:"kind"`
	ID    string `json:"id"`
	Name  string `json:"name"`
	InUse bool   `json:"in_use"`
}

// A SettingsChange names settings. Resets come first.
type SettingsChange struct {
	Set      map[string]string `json:"set,omitempty"`
	Reset    []string          `json:"reset,omitempty"`
	ResetAll bool              `json:"reset_all,omitempty"`
}

// SettingsChanged has the settings as they now are, or the reason why they are as before.
type SettingsChanged struct {
	Settings []Setting   `json:"settings,omitempty"`
	Fault    *tool.Fault `json:"fault,omitempty"`
}

// A MicLevel is how loud the room is.
type MicLevel struct {
	Decibels int         `json:"dbfs"`            // from Silence to 0
	Began    bool        `json:"began,omitempty"` // the room has just been told
	Fault    *tool.Fault `json:"fault,omitempty"`
}
