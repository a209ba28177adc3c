package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/hub/voice/neural"
	"comstar/internal/platform/datadir"
)

// The data folder may be a mount point, or lie in a folder that only root can write, so it cannot be swapped
// whole. The new data waits in a folder within it, whose name says how far the restore has come.
// Each name ends in the stamp of the folder that takes the old data.
const (
	restorePrefix = ".restore-"
	staging       = restorePrefix + "staging-" // incomplete: the old data counts
	ready         = restorePrefix + "ready-"   // whole: it counts, and the old data is moving aside
	moving        = restorePrefix + "moving-"  // the old data is aside, and the new is moving in
)

// An install is one restore's way into a data folder. After a crash, it can be taken up at any step.
type install struct {
	dir, stamp string
	rename     func(from, to string) error
}

func (in install) path(prefix string) string { return filepath.Join(in.dir, prefix+in.stamp) }

// FinishRestore completes a restore that was interrupted, or clears it away if it had changed nothing yet.
// The caller holds the folder's lock.
func FinishRestore(dir string) error {
	for _, name := range interrupted(dir) {
		phase, stamp, _ := strings.Cut(strings.TrimPrefix(name, restorePrefix), "-")
		in := install{dir: dir, stamp: stamp, rename: os.Rename}
		var err error
		switch restorePrefix + phase + "-" {
		case staging:
			_ = os.RemoveAll(in.path(staging)) // if it stays, it does no harm
		case ready:
			err = in.swap()
		case moving:
			err = in.moveIn()
		default:
			err = errors.New("a later release began it; upgrade comstar")
		}
		if err != nil {
			return fmt.Errorf("finish the interrupted restore in %s: %w", filepath.Join(dir, name), err)
		}
	}
	return nil
}

// LockAndFinishRestore is FinishRestore for a command that uses a data folder without holding its lock.
func LockAndFinishRestore(dir string) error {
	if len(interrupted(dir)) == 0 {
		return nil
	}
	lock, err := lockData(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return FinishRestore(dir)
}

func interrupted(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), restorePrefix) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// commit makes the staged data count, and puts it in place.
func (in install) commit() error {
	if err := in.advance(staging, ready); err != nil {
		return err
	}
	if err := in.moveAside(); err != nil {
		return errors.Join(err, in.undo())
	}
	if err := in.moveIn(); err != nil {
		return fmt.Errorf("%w; once that is fixed, the hub finishes the restore as it starts", err)
	}
	return nil
}

func (in install) swap() error {
	if err := in.moveAside(); err != nil {
		return err
	}
	return in.moveIn()
}

func (in install) moveAside() error {
	old, err := contents(in.dir)
	if err != nil {
		return err
	}
	if len(old) > 0 {
		if err := datadir.MkdirAll(in.path(asidePrefix)); err != nil {
			return err
		}
	}
	if err := in.move(in.dir, in.path(asidePrefix)); err != nil {
		return err
	}
	return in.advance(ready, moving)
}

func (in install) moveIn() error {
	if err := in.move(in.path(moving), in.dir); err != nil {
		return err
	}
	defer datadir.SyncFolder(in.dir)
	return os.Remove(in.path(moving))
}

// undo brings the old data back, when some of it could not be moved aside.
func (in install) undo() error {
	err := in.move(in.path(asidePrefix), in.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("put the old data back: %w; the rest of it is in %s", err, in.path(asidePrefix))
	}
	_ = os.Remove(in.path(asidePrefix))
	return in.advance(ready, staging)
}

func (in install) advance(from, to string) error {
	defer datadir.SyncFolder(in.dir)
	return in.rename(in.path(from), in.path(to))
}

// move returns once the contents of one folder are in the other, on disk.
func (in install) move(from, to string) error {
	names, err := contents(from)
	if err != nil {
		return err
	}
	defer datadir.SyncFolder(from)
	defer datadir.SyncFolder(to)
	for _, name := range names {
		if err := in.rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}

// contents names what a restore moves. The speech engines, and folders put aside earlier, stay where they are.
func contents(dir string) (names []string, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		stays := slices.Contains([]string{lockName, "lost+found", neural.Folder}, name) ||
			strings.HasPrefix(name, asidePrefix) || strings.HasPrefix(name, restorePrefix)
		if !stays {
			names = append(names, name)
		}
	}
	return names, err
}
