package camera

import (
	"bytes"
	"image"
	"image/jpeg"
	"slices"
	"testing"

	"comstar/internal/platform/jpegscan"
)

func TestAPictureWithTooManyScansIsNotDecoded(t *testing.T) {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 8, 8)), nil); err != nil {
		t.Fatal(err)
	}
	head, scan, _ := bytes.Cut(bytes.TrimSuffix(file.Bytes(), []byte{0xFF, endOfImage}), []byte{0xFF, startOfScan})
	for scans, fits := range map[int]bool{jpegscan.Max: true, jpegscan.Max + 1: false} {
		data := slices.Concat(head, bytes.Repeat(slices.Concat([]byte{0xFF, startOfScan}, scan), scans), []byte{0xFF, endOfImage})
		if err := (picture{jpeg: data}).decode(); (err == nil) != fits {
			t.Errorf("%d scans: %v", scans, err)
		}
	}
}
