// Package datadir makes, locks and writes in a data folder. What root makes there goes to
// the folder's owner, so that a command run with sudo does not lock a service out of its own data.
package datadir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockPatience outlasts the child of a program that has just been killed.
const lockPatience = time.Second

// ErrLocked means that another process has the folder.
var ErrLocked = errors.New("the data folder is in use")

// Lock makes the folder if need be, and holds it by the file with this name until Close.
func Lock(dir, name string) (io.Closer, error) {
	if err := MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("make the data folder: %w; choose another with --data", err)
	}
	lock := flock.New(filepath.Join(dir, name))
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("lock the data folder: %w; run this as its owner, or choose another with --data", err)
	}
	if err := Inherit(lock.Path()); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// Replace writes a file atomically, and returns once that is on disk.
func Replace(path string, data []byte, mode fs.FileMode) error {
	if err := writeFile(path, data, mode); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	SyncFolder(filepath.Dir(path))
	return nil
}

// MkdirAll makes private folders.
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
