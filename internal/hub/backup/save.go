package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"comstar/internal/platform/datadir"
)

// Save makes a private file of what write produces: whole, or not at all.
// Unlike datadir.Replace, it leaves the file to the user who runs it.
func Save(file string, overwrite bool, write func(io.Writer) error) error {
	vacant := func() error {
		if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file; choose another name", file)
		} else if err == nil && !overwrite {
			return fmt.Errorf("%s exists; choose another name, or replace it with --force", file)
		}
		return nil
	}
	if err := vacant(); err != nil {
		return err
	}
	pending, err := os.CreateTemp(filepath.Dir(file), ".comstar-backup-")
	if err != nil {
		return fmt.Errorf("write %s: %w", file, err)
	}
	defer os.Remove(pending.Name())
	if err := errors.Join(write(pending), pending.Sync(), pending.Close()); err != nil {
		return err
	}
	defer datadir.SyncFolder(filepath.Dir(file))
	// A link cannot replace a file that appeared meanwhile, but FAT has no links.
	if os.Link(pending.Name(), file) == nil {
		return nil
	}
	if err := vacant(); err != nil {
		return err
	}
	return os.Rename(pending.Name(), file)
}
