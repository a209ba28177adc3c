package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/fleet"
	"comstar/internal/hub/status"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
)

const (
	settingsTimeout = 5 * time.Second
	liveLevels      = int(30 * time.Second / terminal.LevelTime)
	plainLevels     = int(3 * time.Second / terminal.LevelTime) // with no script
)

type roomView struct {
	fleet.Status
	Key      string
	Problem  string // why there are no settings
	Troubles status.Report
	Settings terminal.Settings
	Rows     map[string]*settingRow // by the settings' names
}

// A settingRow is one setting's form.
type settingRow struct {
	terminal.Setting
	Label   string
	Choices []settingChoice
}

type settingChoice struct {
	Value, Label string
	Chosen       bool
}

var settingLabels = map[string]string{
	terminal.SpeakerSetting: "Speaker", terminal.MicSetting: "Microphone", terminal.WakeWordSetting: "Wake word",
	terminal.RotationSetting: "Rotation", terminal.BrightnessSetting: "Brightness", terminal.QuietSetting: "Quiet hours",
	terminal.ZoneSetting: "Time zone",
}

// Percent is the brightness without its sign.
func (r settingRow) Percent() string { return strings.TrimSuffix(r.Value, "%") }

// Span is when quiet hours begin and end. Both are empty if there are none.
func (r settingRow) Span() [2]string {
	if from, to, ok := strings.Cut(r.Value, "-"); ok {
		return [2]string{from, to}
	}
	return [2]string{}
}

var errNoRoom = errors.New("there is no such room; it may have been renamed or unpaired")

func (c *Console) roomPage(r *http.Request) (any, error) {
	view := roomView{Key: caller.RoomKey(r.PathValue("room"))}
	paired, found := c.admin.Terminal(view.Key)
	if !found {
		return nil, errNoRoom
	}
	ctx, cancel := context.WithTimeout(r.Context(), settingsTimeout)
	defer cancel()
	settings, err := c.admin.RoomSettings(ctx, view.Key)
	if err != nil {
		view.Problem = clip(err.Error(), maxProblem)
	}
	view.Troubles = c.admin.RoomHealth(view.Key).Parts.Problems()
	view.Status, view.Settings, view.Rows = paired, settings, map[string]*settingRow{}
	for _, s := range settings.Settings {
		view.Rows[s.Name] = &settingRow{Setting: s, Label: settingLabels[s.Name], Choices: choicesFor(s, settings.Devices)}
	}
	return view, nil
}

// choicesFor always includes the present value, even a device that is unplugged or named in part.
func choicesFor(s terminal.Setting, devices []terminal.Device) (choices []settingChoice) {
	add := func(value, label string) { choices = append(choices, settingChoice{value, label, value == s.Value}) }
	switch s.Name {
	case terminal.RotationSetting:
		add("0", "None")
		add("90", "90° clockwise")
		add("180", "Upside down")
		add("270", "90° anticlockwise")
	case terminal.SpeakerSetting, terminal.MicSetting:
		add(terminal.Auto, "The best there is")
		namesakes := map[string]int{}
		devices = slices.DeleteFunc(slices.Clone(devices), func(d terminal.Device) bool { return d.Kind != s.Name })
		for _, d := range devices {
			namesakes[d.Name]++
		}
		for _, d := range devices {
			if namesakes[d.Name] > 1 {
				d.Name += " (" + d.ID + ")"
			}
			add(d.ID, cmp.Or(d.Name, d.ID))
		}
	}
	if !slices.ContainsFunc(choices, func(c settingChoice) bool { return c.Chosen }) {
		add(s.Value, s.Value)
	}
	return choices
}

func (c *Console) changeSetting(r *http.Request) (outcome, error) {
	name, value := r.PathValue("setting"), r.PostFormValue("value")
	switch name {
	case terminal.BrightnessSetting:
		value += "%"
	case terminal.QuietSetting:
		if value = r.PostFormValue("from") + "-" + r.PostFormValue("to"); value == "-" || r.PostForm.Has("off") {
			value = terminal.Off
		}
	}
	change := terminal.SettingsChange{Set: map[string]string{name: value}}
	if r.PostForm.Has("reset") {
		change = terminal.SettingsChange{Reset: []string{name}}
	}
	settings, err := c.admin.ChangeRoomSettings(r.Context(), admin.RoomChange{Room: r.PathValue("room"), Change: change})
	if err != nil {
		return inWords(err), nil
	}
	for _, s := range settings {
		if s.Name == name {
			return outcome{Text: fmt.Sprintf("%s: now %s.", settingLabels[name], cmp.Or(s.Using, s.Value))}, nil
		}
	}
	return outcome{Text: "Saved."}, nil
}

// inWords is failure without the error's code, which is for programs.
func inWords(err error) outcome {
	cause, advice := hint.Split(err)
	result := outcome{Failed: true, Text: clip(cause, maxProblem)}
	if advice != "" {
		result.Notes = []string{clip(advice, maxProblem)}
	}
	return result
}

func (c *Console) testSound(r *http.Request) (outcome, error) {
	if err := c.admin.TestSound(r.Context(), r.PathValue("room")); err != nil {
		return inWords(err), nil
	}
	return outcome{Text: "It played. If you heard nothing, choose another speaker."}, nil
}

// micLevel is for a browser with no script.
func (c *Console) micLevel(r *http.Request) (outcome, error) {
	loudest := terminal.Silence
	for range plainLevels {
		level, err := c.admin.MicLevel(r.Context(), r.PathValue("room"))
		if err != nil {
			return inWords(err), nil
		}
		loudest = max(loudest, level.Decibels)
	}
	if loudest == terminal.Silence {
		return outcome{Failed: true, Text: "The microphone gives digital silence. Check its cable and its own mute switch."}, nil
	}
	return outcome{Text: fmt.Sprintf("The loudest was %d dBFS. Speech nearby is about -40 to -20.", loudest)}, nil
}

// micLevels streams to level.js an event for each level, and one with the reason if it ends early.
func (c *Console) micLevels(w http.ResponseWriter, r *http.Request, _ *pass) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	for range liveLevels {
		level, err := c.admin.MicLevel(r.Context(), r.PathValue("room"))
		event := struct {
			Decibels int    `json:"dbfs"`
			Problem  string `json:"problem,omitempty"`
		}{Decibels: level.Decibels}
		if err != nil {
			event.Problem = clip(err.Error(), maxProblem)
		}
		data, _ := json.Marshal(event)
		if c.session(r) == nil || rpc.Push(w, fmt.Appendf(nil, "data: %s\n\n", data)) != nil || err != nil {
			return
		}
	}
}

// renameRoom answers with a page of its own, since the old one is gone and the notes must be read.
func (c *Console) renameRoom(r *http.Request) (outcome, error) {
	renamed, err := c.admin.Rename(r.Context(), admin.Renaming{Old: r.PathValue("room"), New: r.PostFormValue("name")})
	if err != nil {
		return outcome{}, err
	}
	page := Path + "rooms/" + url.PathEscape(caller.RoomKey(renamed.Room))
	return outcome{Text: "It is now called " + renamed.Room + ".", Notes: renamed.Notes, Next: page}, nil
}
