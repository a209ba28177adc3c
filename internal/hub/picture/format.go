package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // the formats, with JPEG and PNG
	"io"
	"iter"
	"net/http"
	"strings"

	_ "golang.org/x/image/webp"

	"comstar/internal/platform/exif"
	"comstar/internal/platform/hint"
	"comstar/internal/platform/jpegscan"
)

const maxProfile = 1 << 20

// A header is what a file says of itself.
type header struct {
	format   string
	size     image.Point // as stored
	perPixel float64     // the bytes that decoding takes
	turn     exif.Orientation
	profile  []byte // ICC
}

func readHeader(file []byte) (header, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	if errors.Is(err, image.ErrFormat) {
		return header{}, unreadable(file)
	}
	if err != nil {
		return header{}, damaged(err)
	}
	h := header{format: format, size: image.Pt(config.Width, config.Height), perPixel: 1}
	switch format {
	case "jpeg":
		err = h.readJPEG(file, config.ColorModel)
	case "png":
		h.readPNG(file)
	case "webp":
		err = h.readWebP(file)
	}
	if err != nil {
		return header{}, err
	}
	return h, checkSize(h.size, h.perPixel)
}

func checkSize(size image.Point, perPixel float64) error {
	if min(size.X, size.Y) < 1 {
		return damaged(errors.New("it has no pixels"))
	}
	if max(size.X, size.Y) > maxSide || float64(size.X)*float64(size.Y)*perPixel > maxMemory {
		return hint.Add(fmt.Errorf("it is too large to decode, at %d×%d", size.X, size.Y),
			"scale it down to %d megapixels and %d a side", int(maxMemory/perPixel/1e6), maxSide)
	}
	return nil
}

func damaged(cause error) error {
	return hint.Add(fmt.Errorf("it is damaged, or of a rare kind: %w", cause), "save it again as a JPEG")
}

// unreadable names what the file is instead.
func unreadable(file []byte) error {
	const convert = "send a JPEG, PNG, WebP, GIF, HEIC or AVIF"
	start := string(file[:min(len(file), 512)])
	kind, _, _ := strings.Cut(http.DetectContentType(file), ";")
	switch {
	case len(file) == 0:
		return hint.New("it is empty", convert)
	case kind == "text/html":
		return hint.New("it is a web page", "give the URL of the picture itself")
	case strings.Contains(start, "<svg"):
		kind = "SVG"
	case strings.HasPrefix(start, "II*\x00"), strings.HasPrefix(start, "MM\x00*"):
		kind = "TIFF or a camera's raw file"
	case strings.HasPrefix(start, "\xff\x0a"), strings.HasPrefix(start, "\x00\x00\x00\x0cJXL "):
		kind = "JPEG XL"
	case kind == "application/octet-stream":
		kind = "of no known format"
	}
	return hint.New("it is "+kind, convert)
}

func (h *header) readJPEG(file []byte, model color.Model) error {
	const baseline, progressive, app2 = 0xc0, 0xc2, 0xe2
	const samples, coefficient, converted = 4, 4, 4 // at most, for each pixel
	if scans := jpegscan.Count(file); scans > jpegscan.Max {
		return hint.Add(fmt.Errorf("it has %d scans, and the limit is %d", scans, jpegscan.Max), "save it as a baseline JPEG")
	}
	h.turn, h.perPixel = exif.OfJPEG(file), samples*(1+coefficient)
	framed := false
	for marker, content := range jpegscan.Segments(file) {
		if part, ok := bytes.CutPrefix(content, []byte("ICC_PROFILE\x00\x01")); ok && marker == app2 && len(part) > 0 {
			h.profile = part[1:]
		}
		if marker >= baseline && marker <= progressive && !framed {
			framed, h.perPixel = true, samplesPerPixel(content)
			if marker == progressive {
				h.perPixel *= 1 + coefficient
			}
		}
	}
	if model != color.YCbCrModel && model != color.GrayModel {
		h.perPixel += converted
	}
	return nil
}

// samplesPerPixel reads a JPEG's frame header, and gives 1.5 for the usual 4:2:0.
func samplesPerPixel(frame []byte) float64 {
	sum, wide, high := 0, 1, 1
	for i := 7; i < len(frame); i += 3 {
		across, down := int(frame[i]>>4), int(frame[i]&15)
		sum, wide, high = sum+across*down, max(wide, across), max(high, down)
	}
	return float64(sum) / float64(wide*high)
}

func (h *header) readPNG(file []byte) {
	const signature, depthAt, interlacedAt = 8, 24, 28
	h.perPixel = 4
	if file[depthAt] == 16 {
		h.perPixel *= 2
	}
	if file[interlacedAt] != 0 {
		h.perPixel *= 2
	}
	for name, content := range pngChunks(file[signature:]) {
		switch {
		case name == "eXIf":
			h.turn = exif.Read(content)
		case name == "iCCP" && h.profile == nil:
			_, packed, _ := bytes.Cut(content, []byte("\x00\x00"))
			if profile, err := zlib.NewReader(bytes.NewReader(packed)); err == nil {
				h.profile, _ = io.ReadAll(io.LimitReader(profile, maxProfile))
			}
		}
	}
}

func pngChunks(rest []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for len(rest) >= 12 {
			size := int64(binary.BigEndian.Uint32(rest))
			if size > int64(len(rest)-12) || !yield(string(rest[4:8]), rest[8:8+size]) {
				return
			}
			rest = rest[12+size:]
		}
	}
}

func (h *header) readWebP(file []byte) error {
	h.perPixel = 8
	for rest := file[12:]; len(rest) >= 8; {
		size := min(int64(binary.LittleEndian.Uint32(rest[4:])), int64(len(rest)-8))
		switch content := rest[8 : 8+size]; string(rest[:4]) {
		case "ANIM":
			return hint.New("it is an animated WebP", "send one frame of it, or a GIF")
		case "EXIF":
			h.turn = exif.Read(content)
		case "ICCP":
			h.profile = content
		}
		rest = rest[min(8+size+size%2, int64(len(rest))):]
	}
	return nil
}
