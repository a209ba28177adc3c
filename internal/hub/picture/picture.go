// Package picture turns photos of any size into ones that a terminal can hold, for `show` and for the slideshow.
package picture

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"strings"

	"comstar/internal/platform/exif"
	"comstar/internal/platform/hint"
	"comstar/internal/protocol/terminal"
)

// The limits of a picture.
const (
	MaxFile   = 64 << 20
	maxMemory = 512 << 20 // for its decoded pixels
	maxSide   = 65535
)

var errLargeFile = hint.New("it is over 64 MiB", "scale it down, or save it as a JPEG")

// A Target is what a picture is made for.
type Target struct {
	Screen image.Point // zero if unknown
	JPEG   bool        // even of a drawing: decoded, it takes a terminal under half the memory
}

// Scale returns a PNG or a JPEG that is upright, in sRGB, and within the screen and a terminal's limits.
// It may take 512 MiB and cannot be interrupted, so the hub runs it through a [Scaler].
func Scale(ctx context.Context, source io.Reader, to Target) ([]byte, error) {
	file, err := io.ReadAll(io.LimitReader(source, MaxFile+1))
	if err != nil {
		return nil, err
	}
	if len(file) > MaxFile {
		return nil, errLargeFile
	}
	return scale(ctx, file, to)
}

func scale(ctx context.Context, file []byte, to Target) (_ []byte, err error) {
	heif := heifKind(file) != ""
	if heif {
		if file, err = heifToJPEG(ctx, file); err != nil {
			return nil, err
		}
	} else if ready(file, to) {
		return file, nil
	}
	h, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	if heif { // libheif has turned it, and some versions copy the tag all the same
		h.turn = exif.Orientation{}
	}
	const endOfJPEG = "\xff\xd9" // which some phones leave off a panorama
	img, _, err := image.Decode(io.MultiReader(bytes.NewReader(file), strings.NewReader(endOfJPEG)))
	if err != nil {
		return nil, damaged(err)
	}
	if err := checkSize(img.Bounds().Size(), h.perPixel); err != nil { // a GIF's frame may be empty
		return nil, err
	}
	small := shrink(img, fitted(img.Bounds().Size(), h.turn.Size(to.Screen)))
	toSRGB(small, h.profile)
	return encode(h.turn.Apply(small), !to.JPEG && (h.format == "png" || h.format == "gif"))
}

// ready reports whether a terminal can take the file as it is, in no more memory than its own screen takes.
func ready(file []byte, to Target) bool {
	if len(file) > terminal.MaxImageBytes || to.JPEG {
		return false
	}
	h, err := readHeader(file)
	return err == nil && (h.format == "png" || h.format == "jpeg") && h.perPixel <= 4 &&
		h.turn == exif.Orientation{} && h.profile == nil && fitted(h.size, to.Screen) == h.size
}

// encode keeps a drawing lossless if that fits.
func encode(img image.Image, drawing bool) ([]byte, error) {
	var file bytes.Buffer
	if drawing {
		if err := png.Encode(&file, img); err != nil || file.Len() <= terminal.MaxImageBytes {
			return file.Bytes(), err
		}
	}
	for quality := 90; ; quality -= 20 {
		file.Reset()
		if err := jpeg.Encode(&file, img, &jpeg.Options{Quality: quality}); err != nil || file.Len() <= terminal.MaxImageBytes || quality <= 10 {
			return file.Bytes(), err
		}
	}
}
