package bridge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"comstar/audio"
	"comstar/control"
	"comstar/display"
	"comstar/internal/platform/datadir"
	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/health"
)

const settingsFile, settingsFormat = "settings.json", 1

// These empty files, which need no free block, hold a mute that settings.json could not take.
const (
	micMutedFile     = "mic-muted"
	speakerMutedFile = "speaker-muted"
)

const damagedNotice = "The saved settings were damaged, so the microphone is muted."

// settings are what survives a restart.
type settings struct {
	jsonfile.Format
	Volume   *volume      `json:"volume,omitempty"`
	MicMuted bool         `json:"mic_muted"`
	Mode     display.Mode `json:"mode,omitempty"` // empty until a caller sets it
	// Brightness is 0 until a caller sets it.
	Brightness float64 `json:"brightness,omitempty"`
}

type volume struct {
	Percent int  `json:"percent"`
	Muted   bool `json:"muted"`
}

// settingsHealth is guarded by the bridge's mu.
type settingsHealth struct {
	damaged bool  // found so at the start, and nobody has set the microphone since
	unsaved error // from the last save
}

func (s settings) speakerMuted() bool { return s.Volume != nil && s.Volume.Muted }

// valid reports whether a bridge could have stored these.
func (s settings) valid() bool {
	if s.Volume != nil && (s.Volume.Percent < 0 || s.Volume.Percent > 100) {
		return false
	}
	modes := []display.Mode{"", display.Avatar, display.Clock, display.Blank}
	return s.Version >= 1 && s.Brightness >= 0 && s.Brightness <= 1 && slices.Contains(modes, s.Mode)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// loadSettings writes nothing. A damaged file gives the defaults with the microphone muted, as it may have been.
func loadSettings(dir string) (s settings, damaged bool, _ error) {
	path := filepath.Join(dir, settingsFile)
	err := jsonfile.Load(path, settingsFormat, &s)
	if err != nil && !errors.Is(err, jsonfile.ErrDamaged) {
		return settings{}, false, err
	}
	damaged = err != nil || (exists(path) && !s.valid())
	if damaged {
		s = settings{MicMuted: true}
	}
	s.Version = settingsFormat
	if exists(filepath.Join(dir, micMutedFile)) {
		s.MicMuted = true
	}
	if exists(filepath.Join(dir, speakerMutedFile)) {
		if s.Volume == nil {
			s.Volume = &volume{Percent: audio.DefaultPercent}
		}
		s.Volume.Muted = true
	}
	return s, damaged, nil
}

// saveSettings keeps the mutes even when it fails, unless the disk takes no change at all.
func saveSettings(dir string, s settings) error {
	err := jsonfile.SaveOrOverwrite(filepath.Join(dir, settingsFile), s)
	micErr := setMarker(filepath.Join(dir, micMutedFile), err != nil && s.MicMuted)
	speakerErr := setMarker(filepath.Join(dir, speakerMutedFile), err != nil && s.speakerMuted())
	if err != nil {
		return err
	}
	return errors.Join(micErr, speakerErr)
}

func setMarker(path string, wanted bool) error {
	if exists(path) == wanted {
		return nil
	}
	defer datadir.SyncFolder(filepath.Dir(path))
	if wanted {
		return os.WriteFile(path, nil, 0o600)
	}
	return os.Remove(path)
}

// restoreSettings leaves a whole settings.json if it can, which later changes overwrite should the disk fill up.
func (b *bridge) restoreSettings() error {
	s, damaged, err := loadSettings(b.data)
	if err != nil {
		return err
	}
	b.settings, b.settingsHealth.damaged = s, damaged
	path := filepath.Join(b.data, settingsFile)
	if damaged {
		b.log.Warn("the settings were damaged, so the microphone is muted and the rest are reset", "file", path)
	}
	marked := exists(filepath.Join(b.data, micMutedFile)) || exists(filepath.Join(b.data, speakerMutedFile))
	if damaged || marked || !exists(path) {
		_ = b.save(s) // the log and the health say so
	}
	return nil
}

func (b *bridge) save(s settings) error {
	err := saveSettings(b.data, s)
	if err != nil {
		b.log.Warn("the settings could not be saved; check the disk", "why", err)
	}
	b.locked(func() { b.settingsHealth.unsaved = err })
	return err
}

// remember is update for what survives a restart. The change takes effect even if
// the disk refuses it, and the error then wraps control.ErrNotSaved.
// Change may be called twice, and must touch nothing but its argument.
func (b *bridge) remember(change func(*settings)) error {
	b.diskMu.Lock()
	defer b.diskMu.Unlock()
	var after settings
	var saved bool
	b.update(func() {
		before := b.settings
		change(&b.settings)
		after = b.settings
		saved = before == after && b.settingsHealth.unsaved == nil
	})
	if saved {
		return nil
	}
	err := b.save(after)
	if err == nil || b.isStored(change) {
		return nil
	}
	return fmt.Errorf("%w: %w; free some space on the terminal's disk, or replace it", control.ErrNotSaved, err)
}

// isStored reports whether a restart would find the change already made.
func (b *bridge) isStored(change func(*settings)) bool {
	stored, _, err := loadSettings(b.data)
	changed := stored
	change(&changed)
	return err == nil && changed == stored
}

// settingsPart is empty while all is well.
func (b *bridge) settingsPart() (found []health.Finding) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.settingsHealth.damaged {
		found = append(found, health.Warn("settings", "they were damaged, so the microphone is muted and the rest are reset",
			"unmute it at the terminal, with its button or `POST /control/mic`"))
	}
	if err := b.settingsHealth.unsaved; err != nil {
		found = append(found, health.Warn("settings", "not saved: "+err.Error(), "free some space on the terminal's disk, or replace it"))
	}
	return found
}
