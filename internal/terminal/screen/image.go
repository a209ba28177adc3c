package screen

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // the formats of a card's image
	_ "image/png"
	"strings"

	"comstar/display"
	"comstar/internal/platform/jpegscan"
)

const (
	maxImageBytes  = 1 << 20
	maxImageSide   = 4096
	maxImagePixels = 1920 * 1080
)

// readImage returns a card's image upright, and no larger than the screen can use.
// It checks the bytes, the dimensions and the scans before it reads any pixel.
func readImage(text string, screen image.Point) (image.Image, error) {
	data, err := imageBytes(text)
	if err != nil {
		return nil, err
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("takes a PNG or a JPEG: %w", err)
	}
	if w, h := size.Width, size.Height; min(w, h) < 1 || max(w, h) > maxImageSide || w*h > maxImagePixels {
		return nil, fmt.Errorf("is %d×%d; keep it to the pixels of 1920×1080, and each side from 1 to %d", w, h, maxImageSide)
	}
	var turn orientation
	if format == "jpeg" {
		if scans := jpegscan.Count(data); scans > jpegscan.Max {
			return nil, fmt.Errorf("has %d scans, and the limit is %d; save it as a baseline JPEG", scans, jpegscan.Max)
		}
		turn = jpegOrientation(data)
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return turn.apply(display.Shrink(img, turn.size(screen))), nil
}

func imageBytes(text string) ([]byte, error) {
	if strings.HasPrefix(text, "data:") {
		_, text, _ = strings.Cut(text, ";base64,")
	}
	text = strings.TrimRight(text, "=\r\n ")
	if base64.RawStdEncoding.DecodedLen(len(text)-strings.Count(text, "\n")-strings.Count(text, "\r")) > maxImageBytes {
		return nil, errors.New("is over 1 MiB; scale it down, or send a JPEG")
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil || len(data) == 0 {
		return nil, errors.New("takes base64, or a data: URL in base64; other URLs are not fetched")
	}
	return data, nil
}
