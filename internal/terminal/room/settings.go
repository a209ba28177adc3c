package room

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
	"comstar/internal/protocol/terminal"
)

const settingsFile, settingsFormat = "settings.json", 1

// These empty files, which need no free block, hold a mute that settings.json could not take.
const (
	micMutedFile     = "mic-muted"
	speakerMutedFile = "speaker-muted"
)

// Settings are what survives a restart.
type Settings struct {
	jsonfile.Format
	Volume   *terminal.Level `json:"volume,omitempty"`
	MicMuted bool            `json:"mic_muted"`
	Mode     display.Mode    `json:"mode,omitempty"` // empty until a caller sets it
	// Brightness is 0 until a caller sets it.
	Brightness float64 `json:"brightness,omitempty"`
}

// SpeakerMuted is false until a caller sets the volume.
func (s Settings) SpeakerMuted() bool { return s.Volume != nil && s.Volume.Muted }

// valid reports whether a bridge could have stored these.
func (s Settings) valid() bool {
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

// LoadSettings writes nothing. A damaged file gives the defaults with the microphone muted, as it may have been.
func LoadSettings(dir string) (s Settings, damaged bool, _ error) {
	path := filepath.Join(dir, settingsFile)
	err := jsonfile.Load(path, settingsFormat, &s)
	if err != nil && !errors.Is(err, jsonfile.ErrDamaged) {
		return Settings{}, false, err
	}
	damaged = err != nil || (exists(path) && !s.valid())
	if damaged {
		s = Settings{MicMuted: true}
	}
	s.Version = settingsFormat
	if exists(filepath.Join(dir, micMutedFile)) {
		s.MicMuted = true
	}
	if exists(filepath.Join(dir, speakerMutedFile)) {
		if s.Volume == nil {
			s.Volume = &terminal.Level{Percent: audio.DefaultPercent}
		}
		s.Volume.Muted = true
	}
	return s, damaged, nil
}

// saveSettings keeps the mutes even when it fails, unless the disk takes no change at all.
func saveSettings(dir string, s Settings) error {
	err := jsonfile.SaveOrOverwrite(filepath.Join(dir, settingsFile), s)
	micErr := setMarker(filepath.Join(dir, micMutedFile), err != nil && s.MicMuted)
	speakerErr := setMarker(filepath.Join(dir, speakerMutedFile), err != nil && s.SpeakerMuted())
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

// Restore loads the settings. It leaves a whole settings.json if it can,
// which later changes overwrite should the disk fill up.
func (r *Room) Restore() error {
	s, damaged, err := LoadSettings(r.Data)
	if err != nil {
		return err
	}
	r.Update(func(state *State) { state.Settings, state.SettingsDamaged = s, damaged })
	path := filepath.Join(r.Data, settingsFile)
	if damaged {
		r.Log.Warn("the settings were damaged, so the microphone is muted and the rest are reset", "file", path)
	}
	marked := exists(filepath.Join(r.Data, micMutedFile)) || exists(filepath.Join(r.Data, speakerMutedFile))
	if damaged || marked || !exists(path) {
		_ = r.save(s) // the log and the health say so
	}
	return nil
}

func (r *Room) save(s Settings) error {
	err := saveSettings(r.Data, s)
	if err != nil {
		r.Log.Warn("the settings could not be saved; check the disk", "why", err)
	}
	r.Update(func(state *State) { state.saveErr = err })
	return err
}

// Remember is Show for what survives a restart. The change takes effect even if
// the disk refuses it, and the error then wraps control.ErrNotSaved.
// Change may be called twice, and must touch nothing but its argument.
func (r *Room) Remember(change func(*Settings)) error {
	r.diskMu.Lock()
	defer r.diskMu.Unlock()
	var after Settings
	var saved bool
	r.Show(func(s *State) {
		before := s.Settings
		change(&s.Settings)
		after = s.Settings
		saved = before == after && s.saveErr == nil
	})
	if saved {
		return nil
	}
	err := r.save(after)
	if err == nil || r.isStored(change) {
		return nil
	}
	return fmt.Errorf("%w: %w; free some space on the terminal's disk, or replace it", control.ErrNotSaved, err)
}

// isStored reports whether a restart would find the change already made.
func (r *Room) isStored(change func(*Settings)) bool {
	stored, _, err := LoadSettings(r.Data)
	changed := stored
	change(&changed)
	return err == nil && changed == stored
}

// Findings reports on the settings, and is empty while all is well.
func (r *Room) Findings() (found []health.Finding) {
	state := r.Snapshot()
	if state.SettingsDamaged {
		found = append(found, health.Warn("settings", "they were damaged, so the microphone is muted and the rest are reset",
			"unmute it at the terminal, with its button or `POST /control/mic`"))
	}
	if err := state.saveErr; err != nil {
		found = append(found, health.Warn("settings", "not saved: "+err.Error(), "free some space on the terminal's disk, or replace it"))
	}
	return found
}
