// Package setup holds the settings that the operator changes from the hub. Start at [Keeper.Change].
//
// A change is tried before it is stored, so a power cut or a crash meanwhile leaves the old settings. Once stored, it is on
// probation for a while, and is undone if the bridge keeps dying. Of the hub's value and the file's, the later wins.
package setup

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/health"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/listen"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/screen"
	"comstar/internal/terminal/wake"
)

// A Keeper is safe for concurrent use, once its fields are set and Restore has returned.
type Keeper struct {
	Room    *room.Room
	File    Values // from the configuration and the flags
	Backend string // as in audio.Config
	Log     *slog.Logger
	// These are opened with the Values that Restore finds, so they come after it.
	Audio    *audio.System
	Display  *display.Screen
	Listener *listen.Listener

	changing sync.Mutex // held while a change is tried, and for each use of stored
	stored   stored
	changed  wakeup.Signal

	mu     sync.Mutex
	values Values
	undone string // stored's, for readers that cannot wait for a change
}

// Values are the settings in effect, leaving out a change that is being tried.
func (k *Keeper) Values() Values {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.values
}

func (k *Keeper) publish(v Values, undone string) {
	k.mu.Lock()
	k.values, k.undone = v, undone
	k.mu.Unlock()
	k.Room.Update(func(s *room.State) { s.Zone, s.Quiet, s.UsualBrightness = v.Zone, v.Quiet, v.Brightness })
}

// Findings is empty while all is well.
func (k *Keeper) Findings() []health.Finding {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.undone == "" {
		return nil
	}
	return []health.Finding{health.Warn("settings", k.undone, "look at them with `comstar room show ROOM`; setting any one ends this warning")}
}

// Describe serves terminal.SettingsRoute.
func (k *Keeper) Describe(context.Context, terminal.None) (terminal.Settings, error) {
	answer := terminal.Settings{Settings: k.describe(), WakeWords: wake.BuiltIn(), MicMuted: k.Room.Snapshot().MicMuted}
	for _, finding := range k.Findings() {
		answer.Notes = append(answer.Notes, finding.Detail)
	}
	devices, err := audio.Devices(k.Backend)
	if err != nil {
		answer.Notes = append(answer.Notes, err.Error())
	}
	devices = append(devices, screen.Devices()...)
	for _, d := range devices[:min(len(devices), terminal.MaxDevices)] {
		inUse := slices.ContainsFunc(answer.Settings, func(s terminal.Setting) bool { return s.Name == d.Kind && s.Using == d.Name })
		if d.Kind == "screen" {
			inUse = strings.Contains(k.Display.Status().Name, d.ID)
		}
		answer.Devices = append(answer.Devices, terminal.Device{Kind: d.Kind, ID: d.ID, Name: d.Name, InUse: inUse})
	}
	return answer, nil
}

func (k *Keeper) describe() (all []terminal.Setting) {
	values, byTool := k.Values(), k.Room.Snapshot().Brightness
	for _, s := range settings {
		one := terminal.Setting{Name: s.name, Value: s.text(values), From: terminal.FromFile, File: s.text(k.File)}
		if s.name == terminal.BrightnessSetting && byTool != 0 {
			one.Value, one.From = percent(byTool), terminal.FromTool
		} else if one.Value != one.File {
			one.From = terminal.FromHub
		}
		one.Using, one.Problem = k.part(s.name)
		all = append(all, one)
	}
	return all
}

// part is how the part that a setting governs is now.
func (k *Keeper) part(name string) (device, problem string) {
	switch sound := k.Audio.Status(); name {
	case terminal.SpeakerSetting:
		return sound.Speaker.Name, sound.Speaker.Cause
	case terminal.MicSetting:
		return sound.Mic.Name, sound.Mic.Cause
	case terminal.RotationSetting:
		return "", k.Display.Status().Cause
	case terminal.WakeWordSetting:
		if err := k.Listener.WakeState(); err != nil && !k.Listener.WakeConfig().IsOff() {
			return "", err.Error()
		}
	}
	return "", ""
}
