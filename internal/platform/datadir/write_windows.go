package datadir

import (
	"io/fs"
	"os"
)

// Windows has no atomic replace.
func writeFile(path string, data []byte, mode fs.FileMode) error {
	return os.WriteFile(path, data, mode)
}

// Inherit does nothing: on Windows a file takes its folder's permissions by itself.
func Inherit(string) error { return nil }

// ShareLike does nothing: a file has the rights of its folder.
func ShareLike(_, _ string) {}

// BecomeOwner does nothing, since Windows has no root.
func BecomeOwner(string) error { return nil }
