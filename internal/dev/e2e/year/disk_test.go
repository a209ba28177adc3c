//go:build year

package year

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const diskSize, block = 256 << 20, 4 << 10

// A disk is a tmpfs that holds one data folder. It counts what is written there.
type disk struct {
	dir     string
	full    bool
	notify  int
	folders map[int32]string // by their watches
	written int64
}

func mountDisk(dir string) *disk {
	d := &disk{dir: dir, folders: map[int32]string{}}
	must(os.Mkdir(dir, 0o700))
	must(unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%d,mode=0700", diskSize)))
	var err error
	d.notify, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(err)
	d.watch()
	return d
}

// watch takes in what is new. The kernel merges equal events that follow each other, so each file has a watch too, which parts them.
func (d *disk) watch() {
	const changes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_TO
	_ = filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			_, _ = unix.InotifyAddWatch(d.notify, path, unix.IN_MODIFY) // it may be gone already
		} else if watch, err := unix.InotifyAddWatch(d.notify, path, changes); err == nil {
			d.folders[int32(watch)] = path
		}
		return nil
	})
}

// setFull shrinks the disk to what is in use, or gives its room back.
func (d *disk) setFull(full bool) {
	size := uint64(diskSize)
	if full {
		var stat unix.Statfs_t
		must(unix.Statfs(d.dir, &stat))
		size = (stat.Blocks - stat.Bfree) * uint64(stat.Bsize)
	}
	must(unix.Mount("", d.dir, "", unix.MS_REMOUNT, fmt.Sprintf("size=%d", size)))
	d.full = full
}

func (d *disk) walk(visit func(path string, size int64)) {
	must(filepath.WalkDir(d.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			visit(path, info.Size())
		}
		return err
	}))
}

// freeze returns a function that undoes whatever is written in between, as by a program that should be dead.
func (d *disk) freeze() (restore func()) {
	files := map[string][]byte{}
	d.walk(func(path string, _ int64) {
		data, err := os.ReadFile(path)
		must(err)
		files[path] = data
	})
	written := d.tally()
	return func() {
		defer d.setFull(d.full)
		d.setFull(false)
		d.walk(func(path string, _ int64) {
			if _, kept := files[path]; !kept {
				must(os.Remove(path))
			}
		})
		for path, data := range files {
			if present, err := os.ReadFile(path); err != nil || !bytes.Equal(present, data) {
				must(os.WriteFile(path, data, 0o600))
			}
		}
		d.tally()
		d.written = written
	}
}

// tally returns the bytes written so far. It counts a block for each write, and for each file made, renamed or deleted,
// and the whole size of a file that is put in place.
func (d *disk) tally() int64 {
	d.watch()
	var buffer [16 << 10]byte
	for {
		n, err := unix.Read(d.notify, buffer[:])
		if err != nil {
			return d.written
		}
		for rest := buffer[:n]; len(rest) > 0; {
			var event unix.InotifyEvent
			size, err := binary.Decode(rest, binary.NativeEndian, &event)
			must(err)
			d.note(event, strings.TrimRight(string(rest[size:][:event.Len]), "\x00"))
			rest = rest[size+int(event.Len):]
		}
	}
}

func (d *disk) note(event unix.InotifyEvent, name string) {
	folder, watched := d.folders[event.Wd]
	if !watched || event.Mask == unix.IN_CLOSE_WRITE {
		return
	}
	d.written += block
	if info, err := os.Stat(filepath.Join(folder, name)); err == nil && event.Mask == unix.IN_MOVED_TO {
		d.written += info.Size() / block * block
	}
}
