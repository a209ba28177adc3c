package picture

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	maxEntries = 100_000 // files and folders of any kind; the rest are left out
	rescanTime = 5 * time.Minute
)

var extensions = []string{".jpg", ".jpeg", ".png", ".webp", ".gif", ".heic", ".heif", ".avif"}

// An album is the photos under a folder, at one time.
type album struct {
	folder string
	read   time.Time
	names  []string
	cut    bool // at maxEntries
	err    error
}

func readAlbum(ctx context.Context, folder string, files fs.FS) album {
	a, entries := album{folder: folder, read: time.Now()}, 0
	a.err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "." {
			return err
		}
		if entries++; entries > maxEntries {
			a.cut = true
			return fs.SkipAll
		}
		// A NAS keeps thumbnails and deleted files in folders such as @eaDir and #recycle.
		hidden := strings.ContainsAny(entry.Name()[:1], ".@#$")
		switch {
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case !entry.IsDir() && entry.Name()[0] != '.' && slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			a.names = append(a.names, name)
		}
		return ctx.Err()
	})
	if cause, ok := errors.AsType[*fs.PathError](a.err); ok {
		a.err = fmt.Errorf("read %s: %w", folder, cause.Err)
	} else if len(a.names) == 0 {
		a.err = fmt.Errorf("%s holds no photos", folder)
	}
	return a
}

// outdated is soon true of a folder with nothing in it, which someone is likely to be filling.
func (a album) outdated(folder string) bool {
	age := time.Since(a.read)
	return a.folder != folder || age >= rescanTime || a.err != nil && age >= pollTime
}

func (a album) open(name string) (*os.File, error) {
	file := path.Join(a.folder, name)
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() { // a pipe would block
		return nil, errors.New("it is not a file")
	}
	return os.Open(file)
}

// A shuffle gives every name once before any comes again, even while names come and go: its order is that of their hashes.
type shuffle struct {
	seed  maphash.Seed
	place uint64
	last  string
}

// next takes at least one name.
func (s *shuffle) next(names []string) string {
	if s.last == "" {
		s.seed = maphash.MakeSeed()
	}
	for {
		name, place := s.following(names)
		if name != "" && (name != s.last || len(names) == 1) {
			s.place, s.last = place, name
			return name
		}
		s.seed, s.place = maphash.MakeSeed(), 0
	}
}

func (s *shuffle) following(names []string) (first string, place uint64) {
	for _, name := range names {
		if hash := maphash.String(s.seed, name); hash > s.place && (first == "" || hash < place) {
			first, place = name, hash
		}
	}
	return first, place
}
