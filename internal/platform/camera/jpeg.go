package camera

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"slices"

	"comstar/internal/platform/jpegscan"
)

const (
	maxBytes  = 4 << 20
	maxPixels = 4096 * 2304
)

// JPEG markers, each of which follows a byte 0xFF.
const (
	huffmanTables = 0xC4
	firstRestart  = 0xD0
	startOfImage  = 0xD8
	endOfImage    = 0xD9
	startOfScan   = 0xDA
)

var errTooLarge = errors.New("it sent 4 MiB without a whole JPEG; choose a smaller picture, in JPEG")

// A picture has a JPEG's outline, but may not decode.
type picture struct {
	jpeg   []byte
	scanAt int
}

// readPicture returns the next whole JPEG as soon as its last byte has come. It
// skips what lies between pictures, such as multipart headers, and pictures cut short.
func readPicture(r *bufio.Reader) (picture, error) {
	var p picture
	var hasTables bool
	for read := 0; read <= maxBytes; {
		chunk, err := r.ReadSlice(0xFF)
		read += len(chunk)
		if p.jpeg != nil {
			p.jpeg = append(p.jpeg, chunk...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return picture{}, err
		}
		marker, err := r.ReadByte()
		if err != nil {
			return picture{}, err
		}
		if marker == 0xFF { // the one before was padding
			_ = r.UnreadByte()
			continue
		}
		read++
		if marker == startOfImage {
			p, hasTables = picture{jpeg: []byte{0xFF, startOfImage}}, false
			continue
		} else if p.jpeg == nil {
			continue
		}
		at := len(p.jpeg) - 1
		p.jpeg = append(p.jpeg, marker)
		switch {
		case marker == endOfImage && p.scanAt == 0:
			p = picture{}
		case marker == endOfImage && read <= maxBytes:
			if !hasTables {
				p.jpeg = slices.Insert(p.jpeg, p.scanAt, standardTables()...)
			}
			return p, nil
		case marker > 1 && (marker < firstRestart || marker > endOfImage):
			if p.scanAt == 0 && marker == startOfScan {
				p.scanAt = at
			}
			hasTables = hasTables || marker == huffmanTables
			p.jpeg, err = appendSegment(p.jpeg, r)
			if err != nil {
				return picture{}, err
			}
			read += len(p.jpeg) - at - 2
		}
	}
	return picture{}, errTooLarge
}

// appendSegment copies a segment blindly: it may hold a thumbnail, with markers of its own.
func appendSegment(to []byte, r *bufio.Reader) ([]byte, error) {
	length, err := r.Peek(2)
	if err != nil {
		return nil, err
	}
	at := len(to)
	to = append(to, make([]byte, int(length[0])<<8|int(length[1]))...)
	_, err = io.ReadFull(r, to[at:])
	return to, err
}

// standardTables is the segment that USB cameras leave out. Go's encoder writes the same four tables.
func standardTables() []byte {
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil)
	data := encoded.Bytes()
	return data[bytes.Index(data, []byte{0xFF, huffmanTables}):bytes.Index(data, []byte{0xFF, startOfScan})]
}

func (p picture) decode() error {
	if scans := jpegscan.Count(p.jpeg); scans > jpegscan.Max {
		return fmt.Errorf("its picture has %d scans, and the limit is %d; choose baseline JPEG", scans, jpegscan.Max)
	}
	size, err := jpeg.DecodeConfig(bytes.NewReader(p.jpeg))
	if err == nil {
		if pixels := int64(size.Width) * int64(size.Height); pixels == 0 || pixels > maxPixels {
			return fmt.Errorf("its picture is %d×%d; choose a size up to 4096×2304", size.Width, size.Height)
		}
		_, err = jpeg.Decode(bytes.NewReader(p.jpeg))
	}
	if err != nil {
		return fmt.Errorf("its picture does not decode: %w; restart the camera", err)
	}
	return nil
}

// readStream feeds pictures until the stream fails.
func readStream(f *feed, stream io.Reader) error {
	for r := bufio.NewReader(stream); ; {
		p, err := readPicture(r)
		if err != nil {
			return err
		}
		f.put(p)
	}
}
