package screen

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // the formats of a card's image
	_ "image/png"
	"runtime/debug"

	"comstar/display"
	"comstar/internal/platform/exif"
	"comstar/internal/platform/jpegscan"
	"comstar/internal/protocol/terminal"
)

// readImage returns a card's image upright, and no larger than the screen can use.
// It checks the bytes, the dimensions and the scans before it reads any pixel.
func readImage(text string, screen image.Point) (image.Image, error) {
	data, err := terminal.ImageBytes(text)
	if err != nil {
		return nil, err
	}
	if len(data) > terminal.MaxImageBytes {
		return nil, errors.New("is over 1 MiB; scale it down, or send a JPEG")
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("takes a PNG or a JPEG: %w", err)
	}
	if w, h := size.Width, size.Height; min(w, h) < 1 || max(w, h) > terminal.MaxImageSide || w*h > terminal.MaxImagePixels {
		return nil, fmt.Errorf("is %d×%d; keep it to the pixels of 1920×1080, and each side from 1 to %d", w, h, terminal.MaxImageSide)
	}
	var turn exif.Orientation
	if format == "jpeg" {
		if scans := jpegscan.Count(data); scans > jpegscan.Max {
			return nil, fmt.Errorf("has %d scans, and the limit is %d; save it as a baseline JPEG", scans, jpegscan.Max)
		}
		turn = exif.OfJPEG(data)
	}
	debug.FreeOSMemory() // so that the pixels take the place of earlier ones, and of the message's copies
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	box := turn.Size(screen)
	if _, compact := img.(*image.YCbCr); !compact || size.Width > box.X || size.Height > box.Y {
		img = display.Shrink(img, box)
	}
	return turn.Apply(img), nil
}
