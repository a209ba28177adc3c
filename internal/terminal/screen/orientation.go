package screen

import (
	"bytes"
	"encoding/binary"
	"image"
)

// An orientation is what sets a stored picture upright: first the flips, then the swap of x and y.
type orientation struct{ flipX, flipY, transpose bool }

// jpegOrientation reads the EXIF tag with which a camera says how it was held. A missing or broken one changes nothing.
func jpegOrientation(data []byte) orientation {
	const app1, scan = 0xe1, 0xda
	for rest := data[2:]; len(rest) >= 4 && rest[0] == 0xff && rest[1] != scan; {
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		if tiff, isExif := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); isExif && rest[1] == app1 {
			return exifOrientation(tiff)
		}
		rest = rest[end:]
	}
	return orientation{}
}

func exifOrientation(tiff []byte) orientation {
	const headerSize, entrySize, orientationTag = 8, 12, 0x0112
	if len(tiff) < headerSize {
		return orientation{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(order.Uint32(tiff[4:]), uint32(len(tiff))):]
	if len(directory) < 2 {
		return orientation{}
	}
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entrySize; left-- {
		if order.Uint16(entries) == orientationTag {
			return map[uint16]orientation{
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
	return orientation{}
}

func (o orientation) size(of image.Point) image.Point {
	if o.transpose {
		return image.Pt(of.Y, of.X)
	}
	return of
}

// apply takes an image whose corner is at 0,0.
func (o orientation) apply(img image.Image) image.Image {
	if o == (orientation{}) {
		return img
	}
	size := img.Bounds().Size()
	upright := image.NewRGBA(image.Rectangle{Max: o.size(size)})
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
