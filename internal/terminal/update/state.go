// Package update replaces a terminal's bridge, and goes back if the new one fails.
// It also receives a new system, which it hands to root: see [Request].
//
// The installed program is never written to. It is the launcher: [Run] reads
// DATA/updates/state.json and becomes the last good update, if there is one.
// A new update first runs once as the launcher's child, so that it needs neither
// systemd nor any working code of its own to be rolled back. One that has passed,
// and then ends early, runs as the launcher's child again: see supervise.
package update

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/platform/jsonfile"
	"comstar/internal/protocol/terminal"
)

// Launchers read what later releases write, so this format may only gain fields.
const stateFile, stateFormat = "state.json", 1

type state struct {
	jsonfile.Format
	Good      string  `json:"good,omitempty"`      // the checksum of the update to run
	Installed string  `json:"installed,omitempty"` // that of the launcher under which it passed
	Last      attempt `json:"last,omitzero"`
	Previous  string  `json:"previous,omitempty"` // the good update before Good, to go back to
	Dropped   string  `json:"dropped,omitempty"`  // why an update was rolled back after its trial, until the next one passes
}

type attempt struct {
	terminal.UpdateTrial
	ID      string                 `json:"id"`
	Began   bool                   `json:"began,omitempty"`
	Outcome terminal.UpdateOutcome `json:"outcome"`
	Why     string                 `json:"why,omitempty"`
}

// accept makes the update on trial the good one.
func (s *state) accept() {
	if s.Good != s.Last.SHA256 {
		s.Previous = s.Good
	}
	s.Good, s.Last.Outcome, s.Dropped = s.Last.SHA256, terminal.Updated, ""
}

// A folder holds the state, and the programs by their checksums.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) program(sum string) string {
	return filepath.Join(string(f), filepath.Base(sum), "comstar-bridge")
}

func (f folder) load() (state, error) {
	var s state
	if err := jsonfile.Load(f.path(stateFile), stateFormat, &s); err != nil {
		return state{}, err
	}
	return s, nil
}

func (f folder) save(s state) error {
	s.Version = stateFormat
	return jsonfile.SaveOrOverwrite(f.path(stateFile), s)
}

// prune deletes every program but the good one, the one before it, and one that is arriving.
func (f folder) prune(s state) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		needed := slices.Contains([]string{stateFile, lockFile, startingFile, RequestFile, s.Good, s.Previous}, entry.Name())
		if !needed && !strings.HasPrefix(entry.Name(), IncomingPrefix) {
			_ = os.RemoveAll(f.path(entry.Name()))
		}
	}
}

func verify(path, want string) error {
	got, err := checksum(path)
	if err == nil && got != want {
		return fmt.Errorf("its SHA-256 is %.12s, not %.12s", got, want)
	}
	return err
}

func checksum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
