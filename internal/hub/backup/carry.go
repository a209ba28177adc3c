package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"comstar/internal/service/journal"
)

// A carry takes into the restored data what must not be forgotten of the data that it replaces.
type carry struct {
	from, to string // the two folders
	Restored
}

func (c *carry) run() error {
	if err := os.Mkdir(c.scratch(), 0o700); err != nil {
		return err
	}
	if err := c.carryAccess(); err != nil {
		return fmt.Errorf("keep the revocations: %w", err)
	}
	if err := c.carryJournal(); err != nil {
		return fmt.Errorf("keep the spent keys: %w", err)
	}
	return os.RemoveAll(c.scratch())
}

func (c *carry) warnf(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// scratch holds copies of the replaced stores, since even to read one may change it.
func (c *carry) scratch() string { return filepath.Join(c.to, ".replaced") }

// copyStore returns the path of a copy of one of the replaced stores, or "" if there is none.
func (c *carry) copyStore(name string) (string, error) {
	for _, suffix := range []string{"", "-wal", "-journal"} {
		err := copyFile(name+suffix, c.from, c.scratch())
		switch {
		case errors.Is(err, fs.ErrNotExist) && suffix == "":
			return "", nil
		case errors.Is(err, syscall.EIO): // a failing card is a reason to restore
			c.warnf("only part of the old %s could be read (%v)", name+suffix, err)
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return "", err
		}
	}
	return filepath.Join(c.scratch(), name), nil
}

func (c *carry) carryJournal() error {
	const forgotten = "a retry of a call that was made since the backup may act a second time"
	if err := os.RemoveAll(filepath.Join(c.to, journalKey)); err != nil {
		return err
	}
	err := copyFile(journalKey, c.from, c.to)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	replaced, err := c.copyStore(journalStore)
	if err != nil {
		return err
	}
	if replaced == "" {
		c.warnf("the folder held no journal, so %s", forgotten)
		return nil
	}
	err = journal.Merge(filepath.Join(c.to, journalStore), replaced)
	if errors.Is(err, journal.ErrPartlyMerged) {
		c.warnf("%s: %v", forgotten, err)
		return nil
	}
	return err
}

// copyFile follows no link out of the folder from, since root may be restoring another user's data.
func copyFile(name, from, to string) error {
	source, err := os.OpenInRoot(from, name)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(filepath.Join(to, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Sync(), target.Close())
}
