package camera

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"
	"math"
	"testing"
	"testing/synctest"
	"time"
)

var bars = [][3]float64{{1, 1, 1}, {0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0.8, 0.6, 0.5}, {0.1, 0.1, 0.1}, {0.75, 0.75, 0}}

// barsFrame follows the standards' own equations. Its lower half has the bars in reverse, and its padding is 0xFF.
func barsFrame(f yuyvFormat) []byte {
	kr, kb, black, lumaSpan, chromaSpan := 0.299, 0.114, 16.0, 219.0, 224.0
	if f.rec709 {
		kr, kb = 0.2126, 0.0722
	}
	if f.fullRange {
		black, lumaSpan, chromaSpan = 0, 255, 254
	}
	frame := bytes.Repeat([]byte{0xFF}, f.stride*f.height)
	for y := range f.height {
		for x := 0; x < f.width; x += 2 {
			c := barAt(x, y, image.Pt(f.width, f.height))
			light := kr*c[0] + (1-kr-kb)*c[1] + kb*c[2]
			luma := byte(black + lumaSpan*light + 0.5)
			cb, cr := byte(128.5+chromaSpan*(c[2]-light)/(2-2*kb)), byte(128.5+chromaSpan*(c[0]-light)/(2-2*kr))
			copy(frame[y*f.stride+2*x:], []byte{luma, cb, luma, cr})
		}
	}
	return frame
}

func barAt(x, y int, size image.Point) [3]float64 {
	if y >= size.Y/2 {
		x = size.X - 1 - x
	}
	return bars[x*len(bars)/size.X]
}

func TestYUYVKeepsItsColours(t *testing.T) {
	for format, size := range map[yuyvFormat]image.Point{
		{width: 320, height: 64, stride: 640}:                  {320, 64},
		{width: 320, height: 64, stride: 704, fullRange: true}: {320, 64},
		{width: 1920, height: 128, stride: 3840, rec709: true}: {960, 64},
	} {
		e, err := newYUYVEncoder(format)
		if err != nil {
			t.Fatal(err)
		}
		p, err := e.encode(barsFrame(format))
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := jpeg.Decode(bytes.NewReader(p.jpeg))
		if err != nil || decoded.Bounds().Size() != size {
			t.Fatalf("%+v: %v, or not of size %v", format, err, size)
		}
		for i := range 2 * len(bars) {
			x, y := (i/2*2+1)*size.X/16, (i%2*2+1)*size.Y/4
			r, g, b, _ := decoded.At(x, y).RGBA()
			want := barAt(x, y, size)
			for channel, got := range []uint32{r >> 8, g >> 8, b >> 8} {
				if math.Abs(float64(got)-255*want[channel]) > 5 {
					t.Errorf("%+v: channel %d of %v is %d", format, channel, want, got)
				}
			}
		}
	}
}

func TestYUYVLimits(t *testing.T) {
	for size, ok := range map[image.Point]bool{{4096, 2304}: true, {4096, 2305}: false, {0, 0}: false, {2, 1}: true, {2, 4000}: false} {
		e, err := newYUYVEncoder(yuyvFormat{width: size.X, height: size.Y})
		if (err == nil) != ok || ok && e.canvas.Rect.Dx() > maxRawSide {
			t.Errorf("%v: %v", size, err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		e, _ := newYUYVEncoder(yuyvFormat{width: 16, height: 16})
		expect := func(what string, length int, want error) {
			if _, err := e.encode(make([]byte, length)); !errors.Is(err, want) {
				t.Errorf("%s: %v", what, err)
			}
		}
		expect("a short frame", 511, errSkipped)
		expect("a whole one", 512, nil)
		expect("the next at once", 512, errSkipped)
		time.Sleep(rawRest)
		expect("one after the rest", 512, nil)
	})
}

func FuzzYUYV(f *testing.F) {
	f.Add(uint16(2563), uint8(3), uint16(0), uint16(15378))
	f.Add(uint16(3), uint8(2), uint16(7), uint16(13))
	f.Fuzz(func(t *testing.T, width uint16, height uint8, stride, length uint16) {
		e, err := newYUYVEncoder(yuyvFormat{width: int(width), height: int(height), stride: int(stride)})
		if err != nil {
			return
		}
		p, err := e.encode(make([]byte, length))
		if err == nil {
			err = p.decode()
		}
		if err != nil && !errors.Is(err, errSkipped) {
			t.Error(err)
		}
	})
}

func BenchmarkYUYV(b *testing.B) {
	format := yuyvFormat{width: 640, height: 480, stride: 1280}
	frame := barsFrame(format)
	e, _ := newYUYVEncoder(format)
	b.ReportAllocs()
	for b.Loop() {
		e.restUntil = time.Time{}
		if _, err := e.encode(frame); err != nil {
			b.Fatal(err)
		}
	}
}
