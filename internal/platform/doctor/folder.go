package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"comstar/internal/protocol/health"
)

const (
	folderPart       = "data folder"
	diskLow, diskOut = 10 << 20, 1 << 20
)

// Folder writes to a data folder, and looks at its disk and at who may read
// the secrets, which are patterns within it.
func Folder(dir string, secrets ...string) health.Check {
	return health.Check{Part: folderPart, Also: []string{"disk"}, Run: func(context.Context) []health.Finding {
		found := []health.Finding{access(dir, secrets)}
		if free, known := freeBytes(dir); known {
			found = append(found, disk(dir, free))
		}
		return found
	}}
}

func access(dir string, secrets []string) health.Finding {
	folder, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return health.Warn(folderPart, dir+" does not exist",
			"the first start makes it; if there has been one, name its folder with `--data`")
	}
	if err == nil {
		err = tryWrite(dir)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return health.Fail(folderPart, "this user may not write to "+dir,
			"run this as the folder's owner, or give the folder to the service's user with `chown -R`")
	case err != nil:
		return health.Fail(folderPart, err.Error(), "check that `--data` names a folder on a disk that is neither full nor read-only")
	case runtime.GOOS == "windows": // its modes say nothing of other users
	case folder.Mode()&0o002 != 0:
		return health.Fail(folderPart, "every user may write to "+dir, fmt.Sprintf("run `chmod o-rwx %q`", dir))
	case folder.Mode()&0o001 != 0:
		for _, pattern := range secrets {
			names, _ := fs.Glob(os.DirFS(dir), pattern)
			for _, name := range names {
				if file, err := os.Stat(filepath.Join(dir, name)); err == nil && file.Mode()&0o004 != 0 {
					return health.Fail(folderPart, name+" holds a secret, and its mode lets every user read it",
						fmt.Sprintf("run `chmod -R o-rwx %q`", dir))
				}
			}
		}
	}
	return health.Good(folderPart, "%s takes writes, and its secrets are private", dir)
}

func tryWrite(dir string) error {
	file, err := os.CreateTemp(dir, ".doctor-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := file.WriteString("test\n"); err != nil {
		return err
	}
	return file.Sync()
}

func disk(dir string, free uint64) health.Finding {
	detail, fix := fmt.Sprintf("%d MiB free", free>>20), "free some space on the disk that holds "+dir
	switch {
	case free < diskOut:
		return health.Fail("disk", detail, fix)
	case free < diskLow:
		return health.Warn("disk", detail, fix)
	}
	return health.Good("disk", "%s", detail)
}

// HubFolder checks a hub's data folder, whether a hub runs on it or not.
func HubFolder(dir string) health.Check {
	return Folder(dir, "hub.db*", "journal.db*", "journal.key", "secrets.json", "google/*.json")
}
