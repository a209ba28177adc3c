package neural

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/jsonfile"
)

const (
	lockName      = "setup.lock"
	catalogueName = "voices.json"
	downloads     = "downloads"
)

// Setup installs the engines. Until it has tried them, a hub goes on with what it had.
type Setup struct {
	Data   string
	Python string // the system's
	Source Source
	Report func(format string, args ...any) // gets a line of progress

	dir string
}

// A part is a folder, named after all that it is made from. It has that name only once it is whole.
type part struct {
	folder string
	build  func(ctx context.Context, into string) error
}

func folderName(kind string, madeFrom ...any) string {
	return fmt.Sprintf("%s-%.6x", kind, sha256.Sum256(fmt.Append(nil, madeFrom...)))
}

// Run does only what an earlier run has left undone.
func (s Setup) Run(ctx context.Context, choice Choice) (Record, error) {
	s.dir, _ = filepath.Abs(filepath.Join(s.Data, Folder))
	lock, err := datadir.Lock(s.dir, lockName)
	if errors.Is(err, datadir.ErrLocked) {
		return Record{}, fmt.Errorf("another `comstar voice setup` is running on %s; let it finish", s.Data)
	} else if err != nil {
		return Record{}, err
	}
	defer lock.Close()
	last, err := readRecord(s.dir)
	if err != nil && !errors.Is(err, jsonfile.ErrDamaged) {
		return Record{}, err
	}
	record, parts, err := s.plan(ctx, choice, last)
	if err != nil {
		return Record{}, err
	}
	for _, p := range parts {
		if err := s.make(ctx, p); err != nil {
			return Record{}, err
		}
	}
	if err := s.try(ctx, record); err != nil {
		return Record{}, err
	}
	if err := jsonfile.Save(filepath.Join(s.dir, recordName), record); err != nil {
		return Record{}, err
	}
	return record, s.prune(record)
}

// plan finds what mistakes it can before anything large is downloaded.
func (s Setup) plan(ctx context.Context, choice Choice, last Record) (Record, []part, error) {
	choice, err := choice.after(last.Choice)
	if err != nil {
		return Record{}, nil, err
	}
	python, err := s.pythonPart(ctx)
	if err != nil {
		return Record{}, nil, err
	}
	record := Record{Choice: choice, Language: Family(choice.Language), Python: python.folder, Scripts: scriptsFolder()}
	record.Version = format
	whisper, err := s.whisperPart(&record)
	if err != nil {
		return Record{}, nil, err
	}
	piper, err := s.piperPart(ctx, &record)
	return record, []part{{record.Scripts, writeScripts}, python, piper, whisper}, err
}

func (s Setup) make(ctx context.Context, p part) error {
	whole := filepath.Join(s.dir, p.folder)
	if _, err := os.Stat(whole); err == nil {
		return nil
	}
	partial := whole + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := p.build(ctx, partial); err != nil {
		return err
	}
	if err := filepath.WalkDir(partial, syncEntry); err != nil {
		return err
	}
	return os.Rename(partial, whole)
}

func syncEntry(path string, entry fs.DirEntry, err error) error {
	if err != nil || entry.Type() == fs.ModeSymlink {
		return err
	}
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

// try starts each engine as the hub will.
func (s Setup) try(ctx context.Context, record Record) error {
	for _, role := range []Role{Voice, Recogniser} {
		p := record.program(role)
		s.Report("Trying %s.", p.model.Name)
		engine, err := start(ctx, s.dir, p, nil)
		if err != nil {
			return hint.Add(fmt.Errorf("try %s: %w", p.model.Name, err), "choose another, or delete %s and run this again", s.dir)
		}
		engine.Stop()
	}
	return nil
}

// prune removes the downloads, and the parts that have been replaced.
func (s Setup) prune(record Record) error {
	keep := append(record.folders(), recordName, lockName, catalogueName)
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
		}
	}
	return err
}
