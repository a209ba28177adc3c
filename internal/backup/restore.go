package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"comstar/internal/datadir"
)

// Restored is what Restore did.
type Restored struct {
	Taken time.Time
	Aside string // the folder that now holds the old data, if there was any
}

// Restore sets the data folder dir up from a backup, which it first checks wholly,
// elsewhere. It refuses a running hub, and old data unless force moves that aside.
func Restore(file, dir string, force bool) (Restored, error) {
	source, err := os.Open(file)
	if err != nil {
		return Restored{}, fmt.Errorf("read the backup: %w", err)
	}
	defer source.Close()
	m, err := check(source)
	if err != nil {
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
	old, err := contents(dir)
	if err != nil {
		return Restored{}, err
	}
	if len(old) > 0 && !force {
		return Restored{}, fmt.Errorf("%s is not empty; choose another with --data, or add --force to move what is there aside", dir)
	}
	aside, err := replace(source, dir, old)
	if err != nil && aside != "" {
		err = fmt.Errorf("%w; what has been moved of the old data is in %s", err, aside)
	}
	return Restored{m.Taken, aside}, err
}

func check(source io.Reader) (manifest, error) {
	scratch, err := os.MkdirTemp("", "comstar-restore-")
	if err != nil {
		return manifest{}, err
	}
	defer os.RemoveAll(scratch)
	m, err := unpack(source, scratch)
	if err != nil {
		return m, err
	}
	return m, checkStores(scratch)
}

// lockData takes the hub's own lock, so that none starts meanwhile.
func lockData(dir string) (io.Closer, error) {
	lock, err := datadir.Lock(dir, lockName)
	if errors.Is(err, datadir.ErrLocked) {
		return nil, fmt.Errorf("a hub is running on %s; stop it first", dir)
	}
	return lock, err
}

// contents names what a restore moves. Folders put aside earlier stay where they are.
func contents(dir string) (names []string, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		aside, _ := filepath.Match(asidePrefix+"*", entry.Name())
		if !aside && !slices.Contains([]string{lockName, "lost+found"}, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// replace works inside dir, which may be a mount point, or in a folder that only root can write.
func replace(source io.Reader, dir string, old []string) (aside string, _ error) {
	staged, err := subfolder(dir, ".restoring-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staged)
	if _, err := unpack(source, staged); err != nil {
		return "", err
	}
	fresh, err := contents(staged)
	if err != nil {
		return "", err
	}
	if len(old) > 0 {
		if aside, err = subfolder(dir, asidePrefix+time.Now().UTC().Format("20060102-150405-")); err != nil {
			return "", err
		}
		if err := move(old, dir, aside); err != nil {
			return aside, err
		}
	}
	return aside, move(fresh, staged, dir)
}

func subfolder(dir, prefix string) (string, error) {
	folder, err := os.MkdirTemp(dir, prefix)
	if err != nil {
		return "", err
	}
	return folder, datadir.Inherit(folder)
}

func move(names []string, from, to string) error {
	defer datadir.SyncFolder(to)
	for _, name := range names {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}
