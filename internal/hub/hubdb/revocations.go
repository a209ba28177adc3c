package hubdb

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"comstar/internal/platform/database"
	"comstar/internal/platform/datadir"
)

const (
	revocationsName    = "revocations"
	revocationsHeader  = "comstar revocations %d\n"
	revocationsVersion = 1
	markerPrefix       = "revoked-"

	slotSize  = len(ID{})
	blockSize = 4096
)

// A revocationFile is a second copy of the tombstones, which a full disk can add to and which outlives a
// damaged hub.db. It is a row of 32-byte slots: a header, the ids, then zeros that are overwritten in place.
// No slot spans two sectors, and a damaged one revokes nothing, so there is no checksum.
//
// When no slot is left, as on a disk that was full before the file was made, an id goes into the name of an
// empty file, its marker. That takes an inode, but no block.
type revocationFile struct {
	dir        string
	used, size int // in bytes; used is 0 until there is a header
}

func (f *revocationFile) path() string { return filepath.Join(f.dir, revocationsName) }

func (f *revocationFile) markerPath(id ID) string {
	return filepath.Join(f.dir, markerPrefix+hex.EncodeToString(id[:]))
}

// ReadRevocations returns what a data folder has revoked, without opening its hub.db.
func ReadRevocations(dir string) ([]ID, error) {
	file := &revocationFile{dir: dir}
	filed, fileErr := file.read()
	marked, markerErr := file.markers()
	return append(filed, marked...), errors.Join(fileErr, markerErr)
}

func (f *revocationFile) read() (ids []ID, _ error) {
	data, err := os.ReadFile(f.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the revocations: %w", err)
	}
	f.size = len(data)
	if f.size < slotSize {
		return nil, nil
	}
	var version int
	_, _ = fmt.Sscanf(string(data[:slotSize]), revocationsHeader, &version)
	if version > revocationsVersion {
		return nil, fmt.Errorf("%s is in format %d, and this release reads up to %d; %w",
			f.path(), version, revocationsVersion, database.ErrNewer)
	}
	for at := slotSize; at+slotSize <= f.size; at += slotSize {
		id := ID(data[at:])
		if id != (ID{}) {
			ids = append(ids, id)
			f.used = at + slotSize
		}
	}
	return ids, nil
}

func (f *revocationFile) markers() (ids []ID, _ error) {
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, fmt.Errorf("look for revocations: %w", err)
	}
	for _, entry := range entries {
		digits, isMarker := strings.CutPrefix(entry.Name(), markerPrefix)
		id, _ := hex.DecodeString(digits)
		if isMarker && len(id) == slotSize {
			ids = append(ids, ID(id))
		}
	}
	return ids, nil
}

// add writes the ids into the next slots, and removes their markers.
func (f *revocationFile) add(ids []ID) error {
	if len(ids) == 0 {
		return nil
	}
	var slots []byte
	for _, id := range ids {
		slots = append(slots, id[:]...)
	}
	at := max(f.used, slotSize)
	if err := f.writeAt(slots, at); err != nil {
		return err
	}
	f.used = at + len(slots)
	for _, id := range ids {
		_ = os.Remove(f.markerPath(id))
	}
	return nil
}

// reserve makes the file long enough for this many more ids.
func (f *revocationFile) reserve(ids int) error {
	want := max(f.used, slotSize) + ids*slotSize
	if f.size >= want {
		return nil
	}
	want += blockSize - want%blockSize
	at := max(f.size, slotSize)
	return f.writeAt(make([]byte, want-at), at)
}

// writeAt also writes the header, if the file holds no id yet.
func (f *revocationFile) writeAt(data []byte, at int) error {
	file, err := os.OpenFile(f.path(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if f.used == 0 {
		header := make([]byte, slotSize)
		copy(header, fmt.Sprintf(revocationsHeader, revocationsVersion))
		if _, err := file.WriteAt(header, 0); err != nil {
			return err
		}
		if err := datadir.Inherit(f.path()); err != nil {
			return err
		}
		defer datadir.SyncFolder(f.dir)
	}
	if _, err := file.WriteAt(data, int64(at)); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	f.size = max(f.size, at+len(data))
	return nil
}

func (f *revocationFile) mark(ids []ID) error {
	defer datadir.SyncFolder(f.dir)
	for _, id := range ids {
		if err := os.WriteFile(f.markerPath(id), nil, 0o600); err != nil {
			return err
		}
	}
	return nil
}
