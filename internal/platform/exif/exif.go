// Package exif reads the tag with which a camera says how it was held, and sets the picture upright.
package exif

import (
	"bytes"
	"encoding/binary"
	"image"

	"comstar/internal/platform/jpegscan"
)

// An Orientation is what sets a stored picture upright: first the flips, then the swap of x and y.
type Orientation struct{ flipX, flipY, transpose bool }

const prefix = "Exif\x00\x00"

// OfJPEG is [Read] for a whole JPEG.
func OfJPEG(jpeg []byte) Orientation {
	const app1 = 0xe1
	for marker, content := range jpegscan.Segments(jpeg) {
		if marker == app1 && bytes.HasPrefix(content, []byte(prefix)) {
			return Read(content)
		}
	}
	return Orientation{}
}

// Read takes a block of EXIF data. A missing or broken tag changes nothing.
func Read(block []byte) Orientation {
	tiff := bytes.TrimPrefix(block, []byte(prefix))
	const headerSize, entrySize, orientationTag = 8, 12, 0x0112
	if len(tiff) < headerSize {
		return Orientation{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(order.Uint32(tiff[4:]), uint32(len(tiff))):]
	if len(directory) < 2 {
		return Orientation{}
	}
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entrySize; left-- {
		if order.Uint16(entries) == orientationTag {
			return map[uint16]Orientation{
				2: {flipX: true},
				3: {flipX: true, flipY: true},
				4: {flipY: true},
				5: {transpose: true},
				6: {flipY: true, transpose: true},
				7: {flipX: true, flipY: true, transpose: true},
				8: {flipX: true, transpose: true},
			}[order.Uint16(entries[8:])]
		}
		entries = entries[entrySize:]
	}
	return Orientation{}
}

// Size is that of the upright picture, given the stored one, or the other way round.
func (o Orientation) Size(of image.Point) image.Point {
	if o.transpose {
		return image.Pt(of.Y, of.X)
	}
	return of
}

// Apply takes an image whose corner is at 0,0.
func (o Orientation) Apply(img image.Image) image.Image {
	if o == (Orientation{}) {
		return img
	}
	size := img.Bounds().Size()
	upright := image.NewRGBA(image.Rectangle{Max: o.Size(size)})
	for y := range size.Y {
		for x := range size.X {
			to := image.Pt(x, y)
			if o.flipX {
				to.X = size.X - 1 - x
			}
			if o.flipY {
				to.Y = size.Y - 1 - y
			}
			if o.transpose {
				to.X, to.Y = to.Y, to.X
			}
			upright.Set(to.X, to.Y, img.At(x, y))
		}
	}
	return upright
}
