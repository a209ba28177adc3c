// Package sandbox starts a process that cannot reach certain files, using Linux's Landlock.
// Start at [Hide].
//
// Landlock can only allow, and a right on a folder holds for all below it. So to hide a file,
// the package allows every other entry of each folder above that file. Those folders themselves
// get no rights: the process cannot add to them, and cannot open what is added to them later.
package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is where the kernel gives up on a path.
const maxLinks = 40

// Rules say what one process may reach. They describe the disk as it was at Hide, so make new ones for each start.
type Rules struct {
	hidden  []node
	above   []node // the folders on the way to each hidden node
	allowed []string
	read    []string
	listed  []string
	watched []node
	offline bool
}

// A node is known by its inode, so that another name for it is no way in.
type node struct {
	path string // holds no symlink
	info fs.FileInfo
}

func holds(nodes []node, info fs.FileInfo) bool {
	return slices.ContainsFunc(nodes, func(n node) bool { return os.SameFile(n.info, info) })
}

// Hide returns rules that allow everything but these files and folders. It skips those that do not exist.
func Hide(paths ...string) *Rules {
	r := &Rules{}
	for _, path := range paths {
		target, way, ok := resolve(path)
		if !ok {
			continue
		}
		r.hidden = append(r.hidden, target)
		for _, folder := range way {
			if !holds(r.above, folder.info) {
				r.above = append(r.above, folder)
			}
		}
	}
	return r
}

// resolve follows a path as the kernel does. The way is every folder in which it looked up a name,
// which includes those that hold its symlinks: whoever could replace one could redirect the path.
func resolve(path string) (target node, way []node, ok bool) {
	absolute, err := filepath.Abs(path)
	if err != nil || path == "" {
		return node{}, nil, false
	}
	at, names := split(absolute)
	for links := 0; len(names) > 0; {
		folder, err := os.Lstat(at)
		if err != nil || links > maxLinks {
			return node{}, nil, false
		}
		way = append(way, node{at, folder})
		next := filepath.Join(at, names[0])
		names = names[1:]
		link, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		links++
		root, more := split(link)
		if filepath.IsAbs(link) {
			at = root
		}
		names = append(more, names...)
	}
	info, err := os.Lstat(at)
	return node{at, info}, way, err == nil
}

func split(path string) (root string, names []string) {
	volume := filepath.VolumeName(path)
	isSeparator := func(r rune) bool { return r == filepath.Separator }
	return volume + string(filepath.Separator), strings.FieldsFunc(path[len(volume):], isSeparator)
}

// Allow gives every right on a folder inside a hidden one.
func (r *Rules) Allow(folder string) { r.allowed = append(r.allowed, folder) }

// AllowReading lets the process read and run what is in a folder inside a hidden one.
func (r *Rules) AllowReading(folder string) { r.read = append(r.read, folder) }

// DenySockets leaves the process no network, and no way to a Unix socket.
func (r *Rules) DenySockets() { r.offline = true }

// AllowListing lets the process list a folder that is above a hidden one.
// It can then see the names in the hidden folder too, but not what the files hold.
func (r *Rules) AllowListing(folder string) {
	if r.IsAbove(folder) {
		r.listed = append(r.listed, folder)
	}
}

// Hides reports whether the path is hidden, or lies in a hidden folder. It need not exist.
func (r *Rules) Hides(path string) bool {
	target, _, exists := resolve(path)
	if !exists {
		parent := filepath.Dir(path)
		return parent != path && r.Hides(parent)
	}
	for at := target.path; ; at = filepath.Dir(at) {
		info, err := os.Lstat(at)
		if err == nil && holds(r.hidden, info) {
			return true
		}
		if filepath.Dir(at) == at {
			return false
		}
	}
}

// IsAbove reports whether the folder is on the way to a hidden one, so that nothing can be made in it.
func (r *Rules) IsAbove(folder string) bool {
	info, err := os.Stat(folder)
	return err == nil && holds(r.above, info) && !r.Hides(folder)
}

// Watch makes Outdated tell when this file has been replaced by one that the process cannot open.
func (r *Rules) Watch(file string) {
	target, _, ok := resolve(file)
	if ok && r.IsAbove(filepath.Dir(target.path)) {
		r.watched = append(r.watched, target)
	}
}

// Outdated reports whether the process has lost a watched file. Nil rules never are.
func (r *Rules) Outdated() bool {
	return r != nil && slices.ContainsFunc(r.watched, func(file node) bool {
		info, err := os.Lstat(file.path)
		return err == nil && !os.SameFile(info, file.info)
	})
}
