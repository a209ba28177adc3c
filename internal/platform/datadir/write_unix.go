//go:build unix

package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

func writeFile(path string, data []byte, mode fs.FileMode) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(mode), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	ShareLike(file.Name(), path)
	if err := Inherit(file.Name()); err != nil {
		return err
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// ShareLike gives a file the mode, owner and group of another, if that exists, and as far as this user may.
func ShareLike(path, model string) {
	info, err := os.Lstat(model)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	owner := info.Sys().(*syscall.Stat_t)
	_ = os.Lchown(path, int(owner.Uid), int(owner.Gid))
	_ = os.Chmod(path, info.Mode().Perm())
}

// BecomeOwner makes root the folder's owner for good, so that it runs no program that the owner could have changed.
// For any other user it does nothing.
func BecomeOwner(dir string) error {
	folder, err := os.Stat(dir)
	if err != nil {
		return err
	}
	owner := folder.Sys().(*syscall.Stat_t)
	if os.Geteuid() != 0 || owner.Uid == 0 {
		return nil
	}
	return errors.Join(syscall.Setgroups(nil), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid)))
}

// Inherit gives what root has just made to the owner of the folder that it is in.
// For any other user it does nothing.
func Inherit(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return err
	}
	if owner := folder.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return os.Lchown(path, int(owner.Uid), int(owner.Gid))
	}
	return nil
}
