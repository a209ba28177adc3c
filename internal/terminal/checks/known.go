// Package checks reports on the speaker, microphone, screen, wake word and power supply.
package checks

import (
	"cmp"
	"errors"
	"fmt"

	"comstar/audio"
	"comstar/internal/protocol/health"
	"comstar/internal/terminal/listen"
	"comstar/internal/terminal/screen"
	"comstar/internal/terminal/wake"
)

// Devices are what is checked.
type Devices struct {
	Audio    *audio.System
	Screen   *screen.Screen
	Listener *listen.Listener
}

// Known reports what is already known, and disturbs no device.
func (d Devices) Known() []health.Finding {
	return []health.Finding{d.speakerPart(), d.micPart(), d.screenPart(), d.wordPart()}
}

func (d Devices) speakerPart() health.Finding { return soundPart("speaker", d.Audio.Status().Speaker) }
func (d Devices) micPart() health.Finding     { return soundPart("microphone", d.Audio.Status().Mic) }

func soundPart(part string, device audio.DeviceStatus) health.Finding {
	switch {
	case device.OK && device.Why != "":
		return health.Good(part, "%s (chosen because %s)", device.Name, device.Why)
	case device.OK:
		return health.Good(part, "%s", device.Name)
	case device.Backend == "off":
		return health.Unused(part, "audio is off")
	case device.Muted:
		return health.Unused(part, "muted")
	}
	return health.Fail(part, device.Cause, cmp.Or(device.Hint, "check that the "+part+" is plugged in"))
}

func (d Devices) screenPart() health.Finding {
	switch screen := d.Screen.Display.Status(); {
	case screen.OK:
		return health.Good("screen", "%s, %d×%d", screen.Name, screen.Width, screen.Height)
	case screen.Off:
		return health.Unused("screen", "the display is off")
	default:
		return health.Fail("screen", screen.Cause, cmp.Or(screen.Hint, "check the screen's cable, or set the display to off"))
	}
}

var wordStarting = health.Warn("wake word", "starting", "wait a few seconds")

func (d Devices) wordPart() health.Finding {
	const part = "wake word"
	mic := d.Audio.Status().Mic
	err := d.Listener.WakeState()
	starting := errors.Is(err, listen.ErrStarting)
	switch {
	case mic.Backend == "virtual":
		return health.Unused(part, "the microphone is simulated")
	case mic.Backend == "off":
		return health.Unused(part, "audio is off")
	case errors.Is(err, wake.ErrOff):
		return health.Unused(part, "turned off in the configuration")
	case mic.Muted:
		return health.Unused(part, "the microphone is muted")
	case err != nil && !starting:
		return health.Blame(part, err, "check wake_word in the terminal's configuration; `comstar logs ROOM` has the engine's own words")
	case !mic.OK:
		return health.Warn(part, "it has no microphone", "fix the microphone first")
	case starting:
		return wordStarting
	}
	detail := "its engine is taking sound"
	if name := d.Listener.WakeConfig().Name(); name != "" {
		detail = fmt.Sprintf("listening for %q", name)
	}
	if !wake.HearsStop() {
		detail += `; built without the model of "stop", so say the wake word first`
	}
	return health.Good(part, "%s", detail)
}
