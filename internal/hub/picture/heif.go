package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"

	"comstar/internal/platform/hint"
)

// heifPerPixel is about the bytes that heif-convert takes.
const heifPerPixel = 10

// heifKind is HEIC or AVIF, or else empty.
func heifKind(file []byte) string {
	if len(file) < 16 || string(file[4:8]) != "ftyp" {
		return ""
	}
	switch string(file[8:12]) {
	case "heic", "heix", "heim", "heis", "hevc", "mif1", "msf1":
		return "HEIC"
	case "avif", "avis":
		return "AVIF"
	}
	return ""
}

// heifSize is that of the largest image which the file declares.
func heifSize(file []byte) image.Point {
	largest := image.Pt(1, 1)
	for {
		_, file, _ = bytes.Cut(file, []byte("\x00\x00\x00\x14ispe\x00\x00\x00\x00"))
		if len(file) < 8 {
			return largest
		}
		size := image.Pt(int(min(binary.BigEndian.Uint32(file), 1<<20)), int(min(binary.BigEndian.Uint32(file[4:]), 1<<20)))
		if float64(size.X)*float64(size.Y) > float64(largest.X)*float64(largest.Y) {
			largest = size
		}
	}
}

// heifToJPEG leaves the decoding to the system's libheif, which gets its security updates.
func heifToJPEG(ctx context.Context, file []byte) ([]byte, error) {
	program, err := exec.LookPath("heif-convert")
	if err != nil {
		return nil, hint.New("it is "+heifKind(file)+", and the hub has no heif-convert",
			"send a JPEG, or run `apt install libheif-examples` on the hub")
	}
	if err := checkSize(heifSize(file), heifPerPixel); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "comstar-heif")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "in.heic"), file, 0o600); err != nil {
		return nil, err
	}
	// The limit, in KiB, holds against a file that understates its size.
	convert := exec.CommandContext(ctx, "sh", "-c", `ulimit -d 1048576; exec "$0" -q 95 in.heic out.jpg`, program)
	convert.Dir = dir
	said, err := convert.CombinedOutput()
	made, _ := filepath.Glob(filepath.Join(dir, "out*.jpg")) // a burst's are numbered
	if err != nil || len(made) == 0 {
		return nil, damaged(fmt.Errorf("heif-convert says %.200q", bytes.TrimSpace(said)))
	}
	return os.ReadFile(made[0])
}
