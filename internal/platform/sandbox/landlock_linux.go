package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock's ABI that added what this package uses.
const (
	abiRefer    = 2 // Linux 5.19; before it no file could move between folders, which npm needs
	abiTruncate = 3 // Linux 6.2
	abiSignals  = 6 // Linux 6.12
	abiSockets  = 9
)

// fileRights are those that a rule may give on something other than a folder.
const fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
	unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX

const readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR

var kernelABI = sync.OnceValues(func() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, errno
	}
	return int(abi), nil
})

// Check says how far this system can confine a process.
func Check() Support { return supportOf(kernelABI()) }

func supportOf(abi int, err error) Support {
	const upgrade = "upgrade to Linux 6.12 or later"
	switch {
	case errors.Is(err, unix.EPERM):
		return Support{
			Gap: "a system call filter forbids Landlock",
			Fix: "allow landlock_create_ruleset, landlock_add_rule and landlock_restrict_self " +
				"in the unit's SystemCallFilter, or in the container",
		}
	case errors.Is(err, unix.EOPNOTSUPP):
		return Support{Gap: "Landlock is turned off in this kernel", Fix: "add landlock to the lsm= list on the kernel's command line"}
	case err != nil:
		return Support{Gap: "this kernel has no Landlock", Fix: "use a kernel built with CONFIG_SECURITY_LANDLOCK"}
	case abi < abiRefer:
		return Support{Gap: "this kernel's Landlock is too old", Fix: upgrade}
	case abi < abiTruncate:
		return Support{
			Confines: true, Gap: "this kernel's Landlock does not stop truncating a file, or signalling another process", Fix: upgrade,
		}
	case abi < abiSignals:
		return Support{Confines: true, Gap: "this kernel's Landlock does not stop signalling another process", Fix: upgrade}
	}
	return Support{Confines: true}
}

// A ruleset is Landlock's own. It is built with system calls rather than go-landlock, whose rules
// follow symlinks: a running child could swap one in, and so have a hidden folder allowed.
type ruleset struct {
	fd     int
	rights uint64 // those that are denied unless a rule gives them
}

func newRuleset(abi int) (ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1} // all up to REFER
	if abi >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= abiSignals {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL // SIGUSR1 would open the debugger of another user's Node
	}
	if abi >= abiSockets {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, fmt.Errorf("make a Landlock ruleset: %w", errno)
	}
	return ruleset{fd: int(fd), rights: attr.Handled_access_fs}, nil
}

func (s ruleset) close() { _ = unix.Close(s.fd) }

// fill adds the rules.
func (s ruleset) fill(r *Rules) error {
	var errs []error
	for _, folder := range r.above {
		if !r.Hides(folder.path) {
			errs = append(errs, s.allowEntries(r, folder.path))
		}
	}
	for _, folder := range r.allowed {
		errs = append(errs, s.allowFolder(folder, s.rights))
	}
	for _, folder := range r.read {
		errs = append(errs, s.allowFolder(folder, readRights))
	}
	for _, folder := range r.listed {
		errs = append(errs, s.allowFolder(folder, unix.LANDLOCK_ACCESS_FS_READ_DIR))
	}
	if len(r.hidden) == 0 {
		errs = append(errs, s.allowFolder("/", s.rights))
	}
	return errors.Join(errs...)
}

// allowEntries allows whatever in the folder neither is hidden nor leads to something hidden.
func (s ruleset) allowEntries(r *Rules, folder string) error {
	entries, _ := os.ReadDir(folder) // what this user cannot list stays denied
	for _, entry := range entries {
		file, err := os.OpenFile(filepath.Join(folder, entry.Name()), unix.O_PATH|unix.O_NOFOLLOW, 0)
		if err != nil {
			continue // it has gone
		}
		err = s.allowEntry(r, file)
		_ = file.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s ruleset) allowEntry(r *Rules, file *os.File) error {
	info, _ := file.Stat() // a dead mount has none
	switch {
	case info == nil, info.Mode()&os.ModeSymlink != 0, holds(r.hidden, info), holds(r.above, info):
		return nil
	case info.IsDir():
		return s.add(file, s.rights)
	}
	return s.add(file, s.rights&fileRights)
}

func (s ruleset) allowFolder(path string, rights uint64) error {
	folder, err := os.OpenFile(path, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return s.add(folder, rights)
}

func (s ruleset) add(file *os.File, rights uint64) error {
	attr := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(file.Fd())}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(s.fd), unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // EBADFD: a kernel object, which Landlock never denies
		return fmt.Errorf("add a Landlock rule for %s: %w", file.Name(), errno)
	}
	return nil
}

// enforce restricts the calling thread, for good.
func (s ruleset) enforce() error {
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(s.fd), 0, 0)
	if errno != 0 {
		return fmt.Errorf("enforce the Landlock ruleset: %w", errno)
	}
	return nil
}
