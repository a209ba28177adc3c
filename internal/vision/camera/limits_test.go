package camera

import (
	"bufio"
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"testing"

	"comstar/internal/vision/camera/cameratest"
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

func TestAPictureAtAndOverItsPixels(t *testing.T) {
	for over := range 2 {
		var data bytes.Buffer
		if err := jpeg.Encode(&data, image.NewGray(image.Rect(0, 0, 4096, 2304+over)), nil); err != nil {
			t.Fatal(err)
		}
		if err := (picture{jpeg: data.Bytes()}).decode(); (err != nil) != (over == 1) {
			t.Errorf("%d rows over: %v", over, err)
		}
	}
}
