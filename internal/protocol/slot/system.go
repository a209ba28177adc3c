// Package slot puts a system's boot files on a card's boot drive, and chooses which of them the Pi's firmware starts.
//
// A system file is an EROFS root followed by a zip archive of boot files. Those go into a slot, the folder
// a or b, and name their root by its SHA-256. The drive's top level keeps the system that was flashed.
package slot

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/platform/datadir"
	"comstar/internal/platform/hint"
)

// A Slot is a folder on the boot drive.
type Slot string

// The slots.
const (
	Flashed Slot = ""
	A       Slot = "a"
	B       Slot = "b"
)

// Spare returns a slot that is neither of these, which must not be A and B.
func Spare(running, chosen Slot) Slot {
	if running == A || chosen == A {
		return B
	}
	return A
}

const (
	kernelFile  = "vmlinuz"
	cmdlineFile = "cmdline.txt"
	// maxBootFiles leaves room on a drive of 128 MiB for both slots, beside the largest system that was ever flashed.
	maxBootFiles = 38 << 20
)

// IsSystem tells a system file by its first 1028 bytes or more.
func IsSystem(head []byte) bool {
	const at, magic = 1024, "\xe2\xe1\xf5\xe0"
	return len(head) >= at+len(magic) && string(head[at:at+len(magic)]) == magic
}

// A System is the boot files of a system file.
type System struct {
	sum   string
	files *zip.Reader
}

// Open reads the list of boot files. Sum is the whole file's SHA-256, in hex.
func Open(file io.ReaderAt, size int64, sum string) (System, error) {
	files, err := zip.NewReader(file, size)
	if err != nil {
		return System{}, hint.New("the file does not end with a system's boot files, so it may be cut short", "copy it again")
	}
	var total uint64
	for _, f := range files.File {
		if !filepath.IsLocal(f.Name) || !f.Mode().IsRegular() {
			return System{}, fmt.Errorf("the boot file %.64q is not a plain file within its folder", f.Name)
		}
		total += min(f.UncompressedSize64, maxBootFiles+1)
	}
	if total > maxBootFiles {
		return System{}, fmt.Errorf("the system's boot files are over the limit of %d MiB", maxBootFiles>>20)
	}
	for _, name := range []string{kernelFile, "initrd.img", cmdlineFile, configFile} {
		if _, err := fs.Stat(files, name); err != nil {
			return System{}, fmt.Errorf("the system lacks the boot file %s", name)
		}
	}
	return System{sum, files}, nil
}

// Install replaces what is in a slot, and returns once that is on the drive. Nothing starts it until Try or Choose.
func (s System) Install(drive string, slot Slot) error {
	folder := filepath.Join(drive, string(slot))
	if slot != A && slot != B {
		return fmt.Errorf("%q is no slot", slot)
	}
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	line, err := s.cmdline(drive, slot)
	if err != nil {
		return err
	}
	if err := put(filepath.Join(folder, cmdlineFile), strings.NewReader(line+"\n")); err != nil {
		return err
	}
	for _, f := range s.files.File {
		if f.Name == cmdlineFile || f.Name == configFile {
			continue
		}
		if err := extract(f, filepath.Join(folder, f.Name)); err != nil {
			return fmt.Errorf("put %s on the boot drive: %w", f.Name, err)
		}
	}
	return nil
}

// cmdline keeps what the owner has added to the drive's own cmdline.txt. The system's words come later, and so prevail.
func (s System) cmdline(drive string, slot Slot) (string, error) {
	shipped, err := fs.ReadFile(s.files, cmdlineFile)
	if err != nil {
		return "", err
	}
	owners, err := os.ReadFile(filepath.Join(drive, cmdlineFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	ours := append(strings.Fields(string(shipped)), slotWord+string(slot), systemWord+s.sum)
	first, _, _ := strings.Cut(strings.TrimPrefix(string(owners), "\uFEFF"), "\n") // the firmware reads no more
	added := slices.DeleteFunc(strings.Fields(first), func(word string) bool { return slices.Contains(ours, word) })
	return strings.Join(append(added, ours...), " "), nil
}

func extract(f *zip.File, path string) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return put(path, content)
}

func put(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	err = errors.Join(err, file.Sync(), file.Close())
	datadir.SyncFolder(filepath.Dir(path))
	return err
}
