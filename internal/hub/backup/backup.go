// Package backup saves a hub's data folder as one .tar.gz, and sets a folder up from one.
// The archive's first entry gives its format; the rest are the folder's files.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/database"
	"comstar/internal/platform/jsonfile"
)

const (
	format       = 1
	manifestName = "comstar-backup.json"
	hubStore     = hubdb.FileName
	journalStore = "journal.db"
	journalKey   = "journal.key" // a secret that stays on its machine
	lockName     = "hub.lock"
	asidePrefix  = "before-restore-"

	maxFiles = 10_000
	maxBytes = 4 << 30
)

type manifest struct {
	jsonfile.Format
	Taken time.Time `json:"taken"`
}

// A budget holds both directions to the same limits, so that what is saved can be restored.
type budget struct{ files, bytes int64 }

func (b *budget) spend(size int64) error {
	b.files++
	if b.files > maxFiles || size > maxBytes-b.bytes {
		return fmt.Errorf("a backup holds at most %d files and %d GiB", maxFiles, maxBytes>>30)
	}
	b.bytes += size
	return nil
}

// leftOut names what is not data: caches, files being written, a running hub's
// own files, and what an earlier restore moved aside.
func leftOut(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, asidePrefix) ||
		slices.Contains([]string{".lock", ".sock", ".db-wal", ".db-shm", ".db-journal"}, path.Ext(name))
}

// Stores are known by name: to open one and look would drop this process's locks on it.
func isStore(name string) bool { return path.Ext(name) == ".db" }

// onStore connects to an existing SQLite file, without migrating it.
func onStore(file string, use func(*sql.DB) error) error {
	db, err := database.Connect(file)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

// Write archives the data folder dir, on which a hub may be running. Each store
// is copied as it was at one instant.
func Write(ctx context.Context, w io.Writer, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, hubStore)); err != nil {
		return fmt.Errorf("find the hub's data: %w; name its folder with --data", err)
	}
	packed := gzip.NewWriter(w)
	a := &archive{tar: tar.NewWriter(packed), taken: time.Now().UTC()}
	text, _ := json.Marshal(manifest{jsonfile.Format{Version: format}, a.taken})
	if err := a.add(manifestName, int64(len(text)), strings.NewReader(string(text))); err != nil {
		return err
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		file := filepath.Join(dir, name)
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && (leftOut(entry.Name()) || name == "lost+found"):
			return fs.SkipDir
		case entry.IsDir() || leftOut(entry.Name()) || name == journalKey:
		case !entry.Type().IsRegular():
			err = errors.New("it is not a plain file; move it out of the data folder")
		case isStore(name):
			err = a.addStore(ctx, name, file)
		default:
			err = a.addFile(name, file)
		}
		if err != nil {
			return fmt.Errorf("back up %s: %w", file, err)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return errors.Join(a.tar.Close(), packed.Close())
}

type archive struct {
	tar    *tar.Writer
	taken  time.Time
	budget budget
}

// addStore keeps its copy where hosted children cannot read it, unless that disk has no room.
func (a *archive) addStore(ctx context.Context, name, file string) error {
	scratch, err := snapshot(ctx, file, filepath.Dir(file))
	if err != nil {
		scratch, err = snapshot(ctx, file, os.TempDir())
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return a.addFile(name, filepath.Join(scratch, "copy.db"))
}

// snapshot copies a store to copy.db in a new folder within parent.
func snapshot(ctx context.Context, file, parent string) (scratch string, _ error) {
	scratch, err := os.MkdirTemp(parent, ".comstar-backup-")
	if err != nil {
		return "", err
	}
	err = onStore(file, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, "VACUUM INTO ?", filepath.Join(scratch, "copy.db"))
		return err
	})
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(scratch))
	}
	return scratch, nil
}

func (a *archive) addFile(name, file string) error {
	source, err := os.Open(file)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return a.add(name, info.Size(), source)
}

func (a *archive) add(name string, size int64, content io.Reader) error {
	if err := a.budget.spend(size); err != nil {
		return err
	}
	if err := a.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: a.taken.Truncate(time.Second)}); err != nil {
		return err
	}
	_, err := io.CopyN(a.tar, content, size) // the revocations may grow meanwhile
	return err
}
