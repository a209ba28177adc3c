// Package jsonfile keeps small versioned records that survive a power cut.
package jsonfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Format is embedded in every record.
type Format struct {
	Version int `json:"version"`
}

// Load reads a record of a format up to newest. A missing file leaves into as it is.
func Load(path string, newest int, into any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var format Format
	if err = json.Unmarshal(data, &format); err == nil && format.Version > newest {
		return fmt.Errorf("%s is in format %d, and this release reads up to %d; upgrade comstar", path, format.Version, newest)
	} else if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w) and has been left as it is; restore it, or move it aside to start afresh", path, err)
	}
	return nil
}

// Save replaces the file, privately and atomically, and returns once that is on disk.
func Save(path string, record any) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return Replace(path, append(data, '\n'), 0o600)
}

// Replace is Save for any bytes. What root writes goes to the folder's owner, so
// that a command run with sudo does not lock a service out of its own data.
func Replace(path string, data []byte, mode fs.FileMode) error {
	if err := writeFile(path, data, mode); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	SyncFolder(filepath.Dir(path))
	return nil
}

// MkdirAll makes private folders, which are owned as Replace's files are.
func MkdirAll(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return err
	}
	if err := MkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return Inherit(dir)
}

// SyncFolder puts a folder's entries on disk, on the systems that can.
func SyncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
