package bridge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/wake"
)

const (
	cameraFix    = "check the camera's cable or network, and vision.camera in the terminal's configuration"
	wordStarting = "starting"
)

func (b *bridge) state(context.Context, none) (terminal.State, error) {
	state := terminal.State{Parts: b.parts()}
	b.locked(func() { state.Mode, state.Sleeping = string(cmp.Or(b.settings.Mode, display.Clock)), b.asleep })
	if b.audio.Status().Speaker.OK { // or else asking would try to open one
		if v, err := b.audio.Volume(); err == nil {
			state.Volume = &terminal.Level{Percent: v.Percent, Muted: v.Muted}
		}
	}
	return state, nil
}

// parts reports on the devices from what is already known of them.
func (b *bridge) parts() []health.Finding {
	parts := []health.Finding{b.speakerPart(), b.micPart(), b.screenPart(), b.wordPart()}
	if b.config.Vision.Camera != "" {
		parts = append(parts, b.cameraPart())
	}
	return slices.Concat(parts, b.pinsPart(), b.power.part(), b.settingsPart())
}

func (b *bridge) speakerPart() health.Finding { return soundPart("speaker", b.audio.Status().Speaker) }
func (b *bridge) micPart() health.Finding     { return soundPart("microphone", b.audio.Status().Mic) }

func soundPart(part string, device audio.DeviceStatus) health.Finding {
	switch {
	case device.OK:
		return health.Good(part, "%s", device.Name)
	case device.Backend == "off":
		return health.Unused(part, "audio is off")
	case device.Problem == "muted":
		return health.Unused(part, "muted")
	}
	return health.Explain(part, device.Problem, "check that the "+part+" is plugged in")
}

func (b *bridge) screenPart() health.Finding {
	switch screen := b.screen.Status(); {
	case screen.OK:
		return health.Good("screen", "%s, %d×%d", screen.Name, screen.Width, screen.Height)
	case b.screenOff:
		return health.Unused("screen", "the display is off")
	default:
		return health.Explain("screen", screen.Problem, "check the screen's cable, or set the display to off")
	}
}

func (b *bridge) wordPart() health.Finding {
	const part = "wake word"
	mic := b.audio.Status().Mic
	b.mu.Lock()
	word := b.hearing.word
	b.mu.Unlock()
	switch {
	case mic.Backend == "virtual":
		return health.Unused(part, "the microphone is simulated")
	case mic.Backend == "off":
		return health.Unused(part, "audio is off")
	case word.Problem == wake.ErrOff.Error():
		return health.Unused(part, "turned off in the configuration")
	case mic.Problem == "muted":
		return health.Unused(part, "the microphone is muted")
	case word.Problem != "":
		found := health.Explain(part, word.Problem, "check wake_word in the terminal's configuration; `comstar logs ROOM` has the engine's own words")
		if b.config.Wake.Engine == "" && strings.HasPrefix(found.Fix, "install") {
			found.State = health.Warning // nobody asked for it, and its packages are optional
		}
		return found
	case !mic.OK:
		return health.Warn(part, "it has no microphone", "fix the microphone first")
	case !word.OK:
		return health.Warn(part, wordStarting, "wait a few seconds")
	}
	return health.Good(part, "its engine is taking sound")
}

func (b *bridge) cameraPart() health.Finding {
	b.mu.Lock()
	defer b.mu.Unlock()
	s, fix := &b.sight, cameraFix
	if b.config.Vision.URL != "" {
		fix = "run `comstar doctor`, which tries the camera and the vision server separately"
	}
	switch problem := fmt.Sprintf("%.200s", s.problem); {
	case b.asleep:
		return health.Unused("camera", "asleep")
	case s.degraded(), s.failures > 0 && b.config.Vision.URL == "": // with no server, nothing tries again
		return health.Fail("camera", problem, fix)
	case s.failures > 0:
		return health.Warn("camera", problem, fix)
	case !s.worked:
		return health.Unused("camera", "not used yet")
	}
	return health.Good("camera", "its last picture was good")
}

// pinsPart is empty with no pins configured.
func (b *bridge) pinsPart() []health.Finding {
	names := b.config.Pins.names()
	if len(names) == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pinFault == "" {
		return []health.Finding{health.Good("pins", "%s", strings.Join(names, ", "))}
	}
	found := health.Explain("pins", b.pinFault, "")
	found.Fix = cmp.Or(found.Fix, "check that no other program or overlay holds that pin") + ", then restart the bridge"
	return []health.Finding{found}
}
