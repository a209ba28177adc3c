package camera

import (
	"bufio"
	"bytes"
	"errors"
	"strings"
	"testing"

	"comstar/internal/dev/cameratest"
)

func TestAPictureAtAndOverItsSize(t *testing.T) {
	small := cameratest.Picture(1)
	end := len(small) - 2
	for over, want := range []error{nil, errTooLarge} {
		padded := bytes.Join([][]byte{small[:end], make([]byte, 4<<20+over-len(small)), small[end:]}, nil)
		if _, err := readPicture(bufio.NewReader(bytes.NewReader(padded))); !errors.Is(err, want) {
			t.Errorf("%d over: %v", over, err)
		}
	}
}

// A header that passes the limit meets the decoder, which finds too few pixels behind it.
func TestAPictureAtAndOverItsPixels(t *testing.T) {
	for size, want := range map[string]string{"\x09\x00\x10\x00": "does not decode", "\x09\x01\x10\x00": "is 4096×2305"} {
		resized := bytes.Replace(cameratest.Picture(1), []byte("\x00\x30\x00\x40"), []byte(size), 1)
		if err := (picture{jpeg: resized}).decode(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
