// Package jsonfile keeps small versioned records that survive a power cut.
package jsonfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/hint"
)

// ErrNewer is wrapped when a later release wrote the record, which must then not be replaced.
var ErrNewer error = newerError{}

type newerError struct{}

func (newerError) Error() string        { return "upgrade comstar" }
func (e newerError) Suggestion() string { return e.Error() }

// ErrDamaged is wrapped when the file is there, and holds no record that can be read.
var ErrDamaged = errors.New("damaged")

// Format is embedded in every record.
type Format struct {
	Version int `json:"version"`
}

// Load reads a record of a format up to newest. A missing file leaves into as it is.
func Load(path string, newest int, into any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if errors.Is(err, syscall.EIO) {
		return Damaged(path, err)
	} else if err != nil {
		return err
	}
	var format Format
	err = json.Unmarshal(data, &format)
	if err == nil && format.Version > newest {
		return fmt.Errorf("%s is in format %d, and this release reads up to %d; %w", path, format.Version, newest, ErrNewer)
	} else if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return Damaged(path, err)
	}
	return nil
}

// Damaged is the error of Load, for a caller that finds a record's values impossible.
func Damaged(path string, cause error) error {
	return hint.Add(fmt.Errorf("%s is %w (%w) and has been left as it is", path, ErrDamaged, cause),
		"restore it, or move it aside to start afresh")
}

// SetAside renames a damaged file to NAME.damaged, in place of any earlier one.
func SetAside(path string) error { return os.Rename(path, path+".damaged") }

// Save replaces the file, privately and atomically, and returns once that is on disk.
func Save(path string, record any) error {
	data, err := encode(record)
	if err != nil {
		return err
	}
	return datadir.Replace(path, data, 0o600)
}

func encode(record any) ([]byte, error) {
	data, err := json.MarshalIndent(record, "", "  ")
	return append(data, '\n'), err
}
