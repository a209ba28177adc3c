package backup

import (
	"archive/tar"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/hub/hubdb"
	"comstar/internal/platform/datadir"
	"comstar/internal/service/journal"
)

// unpack reads an archive to its checksum, into the empty folder dir.
func unpack(r io.Reader, dir string) (m manifest, _ error) {
	packed, err := gzip.NewReader(r)
	if err != nil {
		return m, errNotBackup
	}
	entries := tar.NewReader(packed)
	if first, err := entries.Next(); err != nil || first.Name != manifestName ||
		json.NewDecoder(io.LimitReader(entries, 64<<10)).Decode(&m) != nil || m.Version < 1 {
		return m, errNotBackup
	}
	if m.Version > format {
		return m, fmt.Errorf("it is in format %d, and this release reads up to %d; upgrade comstar", m.Version, format)
	}
	var spent budget
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return m, fmt.Errorf("it is damaged: %w", err)
		}
		if err := spent.spend(entry.Size); err != nil {
			return m, err
		}
		if err := unpackFile(dir, entry, entries); err != nil {
			return m, fmt.Errorf("unpack %q: %w", entry.Name, err)
		}
	}
	// The checksum follows tar's padding.
	if _, err := io.CopyN(io.Discard, packed, 1<<20); err == nil {
		return m, errors.New("it is damaged: more follows its last file")
	} else if !errors.Is(err, io.EOF) {
		return m, fmt.Errorf("it is damaged: %w", err)
	}
	return m, nil
}

var errNotBackup = errors.New("it was not made by `comstar backup`, or its start is damaged")

func unpackFile(dir string, entry *tar.Header, content io.Reader) error {
	name, err := filepath.Localize(entry.Name)
	if err != nil || entry.Typeflag != tar.TypeReg || slices.ContainsFunc(strings.Split(entry.Name, "/"), leftOut) {
		return errors.New("a backup holds only plain files from inside a data folder")
	}
	name = filepath.Join(dir, name)
	if err := datadir.MkdirAll(filepath.Dir(name)); err != nil {
		return err
	}
	defer datadir.SyncFolder(filepath.Dir(name))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, datadir.Inherit(name), file.Sync(), file.Close())
}

// checkStores requires sound stores, on which this release's hub would start. It may migrate them.
func checkStores(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, hubStore)); err != nil {
		return errors.New("it holds no " + hubStore)
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !isStore(name) {
			return err
		}
		var verdict string
		err = onStore(filepath.Join(dir, name), func(db *sql.DB) error { return db.QueryRow("PRAGMA integrity_check(1)").Scan(&verdict) })
		if err != nil {
			verdict = err.Error()
		}
		if verdict != "ok" {
			return fmt.Errorf("its %q is damaged: %s", name, verdict)
		}
		return nil
	})
	if err != nil {
		return err
	}
	db, err := hubdb.Open(filepath.Join(dir, hubStore))
	if err != nil {
		return err
	}
	defer db.Close()
	operations, err := journal.Open(filepath.Join(dir, journalStore))
	if err != nil {
		return err
	}
	return operations.Close()
}
