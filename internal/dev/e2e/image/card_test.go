//go:build image

// Package image inspects the card image and boots it under QEMU. `make image-test` runs it.
package image

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
)

var (
	imageFile     = flag.String("image", "", "the .img.xz or .img to test")
	updateFile    = flag.String("update", "", "an arm64 bridge of another version than the image's")
	releasedImage = flag.String("released", "", "the .img.xz of the first release")
	keep          = flag.String("keep", "", "a folder for the screenshots and the recording")
	seed          = flag.Uint64("seed", 1, "chooses the moments of the power cuts")
)

// QEMU's SD card must be a power of two.
const cardBytes = 2 << 30

// The partitions.
const (
	bootPart = iota
	rootPart
	dataPart
)

// A card is a file with the image flashed onto it.
type card struct {
	t    *testing.T
	path string
	// How it is next started.
	usb, tryboot bool
}

func unpack(t *testing.T, file string) card {
	c := card{t: t, path: filepath.Join(t.TempDir(), "card.img")}
	run(t, "sh", "-c", `xz -dcf "$0" >"$1"`, file, c.path)
	return c
}

func flash(t *testing.T) card { return flashFile(t, *imageFile) }

func flashFile(t *testing.T, file string) card {
	c := unpack(t, file)
	must.Succeed(t, os.Truncate(c.path, cardBytes))
	return c
}

// partition is in bytes.
func (c card) partition(index int) (start, size int64) {
	var listing struct {
		PartitionTable struct{ Partitions []struct{ Start, Size int64 } }
	}
	must.Succeed(c.t, json.Unmarshal([]byte(run(c.t, "sfdisk", "--json", c.path)), &listing))
	p := listing.PartitionTable.Partitions[index]
	return p.Start * 512, p.Size * 512
}

func (c card) fat() string {
	start, _ := c.partition(bootPart)
	return fmt.Sprint(c.path, "@@", start)
}

// bootFiles copies the boot partition into a new folder. A power cut can leave the spare slot unreadable, and the firmware
// would not look there. So a slot that cannot be read whole is left out, and the flashed system would start in its place.
func (c card) bootFiles() string {
	dir := c.t.TempDir()
	copyOut := []string{"-s", "-i", c.fat()}
	for path := range strings.Lines(run(c.t, "mdir", "-b", "-i", c.fat(), "::")) {
		path = strings.TrimSuffix(strings.TrimSpace(path), "/")
		slot := strings.TrimPrefix(path, "::/")
		if slot != "a" && slot != "b" {
			copyOut = append(copyOut, path)
		} else if exec.CommandContext(c.t.Context(), "mcopy", "-s", "-i", c.fat(), path, dir).Run() != nil {
			c.t.Logf("the slot %s is half written", slot)
			must.Succeed(c.t, os.RemoveAll(filepath.Join(dir, slot)))
		}
	}
	run(c.t, "mcopy", append(copyOut, dir)...)
	return dir
}

func (c card) read(name string) string { return run(c.t, "mtype", "-i", c.fat(), "::"+name) }

func (c card) write(name, text string) {
	run(c.t, "mcopy", "-o", "-i", c.fat(), filepath.Join(rig.Files(c.t, map[string]string{name: text}), name), "::"+name)
}

// copyPartition leaves the card as it is, whatever is done to the copy.
func (c card) copyPartition(index int) string {
	start, size := c.partition(index)
	path := filepath.Join(c.t.TempDir(), "partition")
	run(c.t, "dd", "if="+c.path, "of="+path, "bs=1M", "iflag=skip_bytes,count_bytes", "conv=sparse", fmt.Sprint("skip=", start), fmt.Sprint("count=", size))
	return path
}

// extract copies a folder of an ext4 file system into a new folder.
func extract(t *testing.T, filesystem, folder string) string {
	dir := t.TempDir()
	run(t, "debugfs", "-R", fmt.Sprintf("rdump %s %q", folder, dir), filesystem)
	return filepath.Join(dir, filepath.Base(folder))
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &stderr)
	}
	return string(out)
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must.Succeed(t, err)
	return string(data)
}

// save keeps evidence for a person to look at.
func save(t *testing.T, name, content string) {
	if *keep != "" {
		must.Succeed(t, os.MkdirAll(*keep, 0o755))
		must.Succeed(t, os.WriteFile(filepath.Join(*keep, name), []byte(content), 0o644))
	}
}
