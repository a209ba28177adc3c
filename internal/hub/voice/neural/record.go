// Package neural installs Whisper and Piper in the hub's data folder, and runs them as confined Wyoming servers.
// Start at [Setup] and [Open].
package neural

import (
	"errors"
	"path/filepath"

	"comstar/internal/platform/jsonfile"
)

// Folder is in the data folder. Its dot keeps it out of backups.
const Folder = ".voice"

const (
	recordName = "installed.json"
	format     = 1
)

// A Role is one of the two engines.
type Role string

// The roles, as doctor names them.
const (
	Recogniser Role = "voice.stt"
	Voice      Role = "voice.tts"
)

// A Record says which of the folders beside it are in use. Replacing it is what installs them.
type Record struct {
	jsonfile.Format
	Choice     Choice `json:"choice"`
	Language   string `json:"language"` // with no region
	Python     string `json:"python"`
	Scripts    string `json:"scripts"`
	Recogniser Model  `json:"recogniser"`
	Voice      Model  `json:"voice"`
}

// A Model is an engine's weights.
type Model struct {
	Name   string `json:"name"`
	Folder string `json:"folder"`
}

// readRecord returns an empty one if nothing is installed.
func readRecord(dir string) (record Record, _ error) {
	path := filepath.Join(dir, recordName)
	if err := jsonfile.Load(path, format, &record); err != nil || record == (Record{}) {
		return Record{}, err
	}
	for _, name := range append(record.folders(), record.Language) {
		if !filepath.IsLocal(name) {
			return Record{}, jsonfile.Damaged(path, errors.New("it lacks a part"))
		}
	}
	return record, nil
}

func (r Record) folders() []string {
	return []string{r.Python, r.Scripts, r.Recogniser.Folder, r.Voice.Folder}
}

// A program is all that decides how one engine is run.
type program struct {
	python, script string // relative to Folder
	model          Model
	language       string
}

func (r Record) program(role Role) program {
	if role == Voice {
		return program{r.interpreter(), filepath.Join(r.Scripts, "say.py"), r.Voice, r.Language}
	}
	return program{r.interpreter(), filepath.Join(r.Scripts, "hear.py"), r.Recogniser, r.Language}
}

func (r Record) interpreter() string { return filepath.Join(r.Python, "bin", "python") }
