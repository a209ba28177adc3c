package camera

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"time"
)

const (
	maxRawSide = 1280 // a larger picture is thinned to this or less
	rawQuality = 85
	// rawRest follows each encoding, so that a camera with only a fast rate cannot take a whole core.
	rawRest = 150 * time.Millisecond
)

var errSkipped = errors.New("the frame was skipped")

// A yuyvFormat describes frames in which four bytes, Y Cb Y Cr, make two pixels.
type yuyvFormat struct {
	width, height int
	stride        int  // in bytes
	fullRange     bool // 0 to 255 as in JPEG, rather than video's 16 to 235
	rec709        bool // rather than JPEG's Rec. 601
}

// A yuyvEncoder makes JPEGs of raw frames, in one canvas of at most 3.2 MiB.
type yuyvEncoder struct {
	yuyvFormat
	step         int // between the pixels that are kept
	canvas       *image.YCbCr
	luma, chroma [256]int32 // at full range; chroma is about zero
	restUntil    time.Time
}

func newYUYVEncoder(f yuyvFormat) (*yuyvEncoder, error) {
	f.stride = max(f.stride, 2*f.width) // a driver may leave it out
	step := (max(f.width, f.height) + maxRawSide - 1) / maxRawSide
	if f.height < max(step, 1) || f.width < 2*max(step, 1) || int64(f.width)*int64(f.height) > maxPixels {
		return nil, fmt.Errorf("its picture is %d×%d; use a camera with a size up to 4096×2304", f.width, f.height)
	}
	e := &yuyvEncoder{yuyvFormat: f, step: step}
	e.canvas = image.NewYCbCr(image.Rect(0, 0, f.width/step&^1, f.height/step), image.YCbCrSubsampleRatio422)
	for value := range 256 {
		luma, chroma := float64(value), float64(value-128)
		if !f.fullRange {
			luma, chroma = (luma-16)*255/219, chroma*255/224
		}
		e.luma[value], e.chroma[value] = int32(math.Round(luma)), int32(math.Round(chroma))
	}
	return e, nil
}

// encode skips a frame that is cut short, or that comes while it rests.
func (e *yuyvEncoder) encode(frame []byte) (picture, error) {
	if int64(len(frame)) < int64(e.height-1)*int64(e.stride)+int64(2*e.width) || time.Now().Before(e.restUntil) {
		return picture{}, errSkipped
	}
	for y := range e.canvas.Rect.Dy() {
		e.convertRow(y, frame[y*e.step*e.stride:])
	}
	var encoded bytes.Buffer
	if err := jpeg.Encode(&encoded, e.canvas, &jpeg.Options{Quality: rawQuality}); err != nil {
		return picture{}, err
	}
	e.restUntil = time.Now().Add(rawRest)
	return readPicture(bufio.NewReader(&encoded))
}

func (e *yuyvEncoder) convertRow(y int, row []byte) {
	c := e.canvas
	for pair := range c.Rect.Dx() / 2 {
		from := row[4*pair*e.step:]
		cb, cr := e.chroma[from[1]], e.chroma[from[3]]
		var lift int32
		if e.rec709 { // in 1024ths
			lift, cb, cr = (104*cb+201*cr)/1024, (1014*cb-113*cr)/1024, (1007*cr-74*cb)/1024
		}
		c.Y[y*c.YStride+2*pair] = clamp(e.luma[from[0]] + lift)
		c.Y[y*c.YStride+2*pair+1] = clamp(e.luma[from[2*e.step]] + lift)
		c.Cb[y*c.CStride+pair] = clamp(cb + 128)
		c.Cr[y*c.CStride+pair] = clamp(cr + 128)
	}
}

func clamp(value int32) uint8 { return uint8(min(max(value, 0), 255)) }
