package backup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/datadir"
)

// Restored is what Restore did.
type Restored struct {
	Taken time.Time
	Aside string // the folder that now holds the old data, if there was any
	// Warnings say what could not be kept of the time since the backup.
	Warnings []string

	changes []hubdb.Change
}

// Restore sets the data folder dir up from a backup, which it first checks wholly, elsewhere.
// It refuses a running hub, and old data unless force moves that aside. What the old data had
// revoked or done stays so. Each change to who has access leaves an audit line in log.
func Restore(file, dir string, force bool, log *slog.Logger) (Restored, error) {
	return restore(file, dir, force, log, os.Rename)
}

func restore(file, dir string, force bool, log *slog.Logger, rename func(from, to string) error) (Restored, error) {
	source, err := os.Open(file)
	if err != nil {
		return Restored{}, fmt.Errorf("read the backup: %w", err)
	}
	defer source.Close()
	if err := check(source); err != nil {
		return Restored{}, fmt.Errorf("%s cannot be restored, and nothing has changed: %w", file, err)
	}
	if _, err := source.Seek(0, io.SeekStart); err != nil {
		return Restored{}, fmt.Errorf("read the backup again: %w; give a file, not a pipe", err)
	}
	lock, err := lockData(dir)
	if err != nil {
		return Restored{}, err
	}
	defer lock.Close()
	if err := FinishRestore(dir); err != nil {
		return Restored{}, err
	}
	old, err := contents(dir)
	if err != nil {
		return Restored{}, err
	}
	if len(old) > 0 && !force {
		return Restored{}, fmt.Errorf("%s is not empty; choose another with --data, or add --force to move what is there aside", dir)
	}

	in := install{dir: dir, stamp: time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6]), rename: rename}
	defer os.RemoveAll(in.path(staging))
	restored, err := stage(source, in.path(staging), dir)
	if err != nil {
		return Restored{}, fmt.Errorf("prepare the restore, which has changed nothing: %w", err)
	}
	if err := in.commit(); err != nil {
		return Restored{}, fmt.Errorf("put the restored data in place: %w", err)
	}
	hubdb.Audit(log, restored.changes...)
	if len(old) > 0 {
		restored.Aside = in.path(asidePrefix)
	}
	return restored, nil
}

func check(source io.Reader) error {
	scratch, err := os.MkdirTemp("", "comstar-restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if _, err := unpack(source, scratch); err != nil {
		return err
	}
	return checkStores(scratch)
}

// lockData takes the hub's own lock, so that none starts meanwhile.
func lockData(dir string) (io.Closer, error) {
	lock, err := datadir.Lock(dir, lockName)
	if errors.Is(err, datadir.ErrLocked) {
		return nil, fmt.Errorf("a hub is running on %s; stop it first", dir)
	}
	return lock, err
}

// stage builds in the folder staged what is to replace the data in dir, which it only reads.
func stage(source io.Reader, staged, dir string) (Restored, error) {
	if err := datadir.MkdirAll(staged); err != nil {
		return Restored{}, err
	}
	m, err := unpack(source, staged)
	if err != nil {
		return Restored{}, err
	}
	c := &carry{from: dir, to: staged, Restored: Restored{Taken: m.Taken}}
	if err := c.run(); err != nil {
		return Restored{}, err
	}
	defer datadir.SyncFolder(staged)
	err = filepath.WalkDir(staged, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return datadir.Inherit(path)
	})
	return c.Restored, err
}
