// Package phototest makes pictures whose way up can be told: their quarters are red, green, blue and white, in reading order.
package phototest

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"
)

var quarters = [4]color.RGBA{{200, 40, 40, 255}, {40, 200, 40, 255}, {40, 40, 200, 255}, {240, 240, 240, 255}}

// Picture is upright.
func Picture(width, height int) *image.RGBA { return paint(width, height, 0, 1, 2, 3) }

// Sideways is upright once it has had a quarter turn clockwise, which is EXIF's orientation 6.
func Sideways(width, height int) *image.RGBA { return paint(width, height, 1, 3, 0, 2) }

func paint(width, height int, order ...int) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i, colour := range order {
		quarter := image.Rect(i%2*width/2, i/2*height/2, (i%2+1)*width/2, (i/2+1)*height/2)
		draw.Draw(img, quarter, image.NewUniform(quarters[colour]), image.Point{}, draw.Src)
	}
	return img
}

// EXIF is a block that gives orientation 6.
const EXIF = "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"

// Portrait is a JPEG as a phone that is held upright saves it: sideways, with a tag.
func Portrait(t testing.TB, width, height int) []byte {
	return WithSegment(JPEG(t, Sideways(width, height)), 0xe1, "Exif\x00\x00"+EXIF)
}

// JPEG encodes at a phone's quality.
func JPEG(t testing.TB, img image.Image) []byte {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, img, &jpeg.Options{Quality: 95}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// WithSegment puts a segment first in a JPEG.
func WithSegment(file []byte, marker byte, content string) []byte {
	return slices.Concat(file[:2], binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(len(content)+2)), []byte(content), file[2:])
}

// Upright reports whether each quarter of the area has its colour at its middle.
func Upright(img image.Image, area image.Rectangle) bool {
	for i, want := range quarters {
		if !Near(img.At(area.Min.X+(1+i%2*2)*area.Dx()/4, area.Min.Y+(1+i/2*2)*area.Dy()/4), want, 24) {
			return false
		}
	}
	return true
}

// Near reports whether no channel is further off than the tolerance.
func Near(got color.Color, want color.RGBA, tolerance uint8) bool {
	c := color.RGBAModel.Convert(got).(color.RGBA)
	apart := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
	return max(apart(c.R, want.R), apart(c.G, want.G), apart(c.B, want.B)) <= tolerance
}
