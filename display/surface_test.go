package display

import (
	"bytes"
	"encoding/binary"
	"flag"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"comstar/internal/dev/must"
)

func seeded(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must.Succeed(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, property)
}

func rgb565(width, height int) format {
	return format{width: width, height: height, stride: width * 2, bits: 16, red: channel{11, 5}, green: channel{5, 6}, blue: channel{0, 5}}
}

func TestPixelsLandWhereTheFormatSays(t *testing.T) {
	formats := []format{
		rgb565(0, 0),
		{bits: 16, red: channel{0, 5}, green: channel{5, 6}, blue: channel{11, 5}},
		{bits: 16, red: channel{10, 5}, green: channel{5, 5}, blue: channel{0, 5}, alpha: channel{15, 1}},
		{bits: 32, red: channel{16, 8}, green: channel{8, 8}, blue: channel{0, 8}},
		{bits: 32, red: channel{0, 8}, green: channel{8, 8}, blue: channel{16, 8}, alpha: channel{24, 8}},
		{bits: 32, red: channel{20, 10}, green: channel{10, 10}, blue: channel{0, 10}},
	}
	src := image.NewRGBA(image.Rect(0, 0, 300, 300))
	_, _ = rand.NewChaCha8([32]byte{}).Read(src.Pix)
	seeded(t, func(t *rapid.T) {
		number := func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "") }
		f := rapid.SampledFrom(formats).Draw(t, "format")
		f.width, f.height, f.xOffset, f.yOffset = number(240, 260), number(240, 260), number(0, 5), number(0, 5)
		f.stride = (f.width+f.xOffset)*f.bits/8 + number(0, 9)
		rotate, memory := 90*number(0, 3), bytes.Repeat([]byte{0xa5}, f.stride*(f.height+f.yOffset))
		s, err := newSurface("test", memory, f, rotate)
		if err != nil {
			t.Fatal(err)
		}
		dst := image.Rect(0, 0, number(1, 40), number(1, 40)).Add(image.Pt(number(-20, 260), number(-20, 260)))
		from := image.Pt(number(0, 200), number(0, 200))
		if err := s.Draw(dst, src, from); err != nil {
			t.Fatal(err)
		}
		seen := dst.Intersect(s.Bounds())
		for i := range seen.Dx() * seen.Dy() {
			at := seen.Min.Add(image.Pt(i%seen.Dx(), i/seen.Dx()))
			want := src.RGBAAt(at.X-dst.Min.X+from.X, at.Y-dst.Min.Y+from.Y)
			for size, turns := s.Bounds().Size(), rotate/90; turns > 0; turns-- {
				at, size = image.Pt(size.Y-1-at.Y, at.X), image.Pt(size.Y, size.X)
			}
			p := memory[(at.Y+f.yOffset)*f.stride+(at.X+f.xOffset)*f.bits/8:][:f.bits/8]
			word := uint32(binary.NativeEndian.Uint16(p))
			if f.bits == 32 {
				word = binary.NativeEndian.Uint32(p)
			}
			for c, v := range map[channel]uint8{f.red: want.R, f.green: want.G, f.blue: want.B, f.alpha: 255} {
				top := uint32(1)<<c.length - 1
				if math.Abs(float64(word>>c.offset&top)-float64(v)/255*float64(top)) >= 1 {
					t.Fatalf("%v became %#x at %v", want, word, at)
				}
			}
			copy(p, "\xa5\xa5\xa5\xa5")
		}
		if bytes.Count(memory, []byte{0xa5}) != len(memory) {
			t.Fatal("wrote outside the rectangle")
		}
	})
}

func TestDitherKeepsShadesThatSixteenBitsLack(t *testing.T) {
	memory := make([]byte, 240*240*2)
	s, err := newSurface("test", memory, rgb565(240, 240), 0)
	must.Succeed(t, err)
	for v := range 256 {
		must.Succeed(t, s.Draw(image.Rect(0, 0, 4, 4), image.NewUniform(color.Gray{uint8(v)}), image.Point{}))
		sum := 0.0
		for i := range 16 {
			sum += float64(binary.NativeEndian.Uint16(memory[i/4*480+i%4*2:]) >> 11)
		}
		if mean := sum / 16 * 255 / 31; math.Abs(mean-float64(v)) > 0.5 {
			t.Fatalf("grey %d averages %.1f", v, mean)
		}
	}
}

func TestUnusableFormatsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*format){
		"24 bits":      func(f *format) { f.bits = 24 },
		"no red":       func(f *format) { f.red = channel{} },
		"short stride": func(f *format) { f.stride-- },
		"past the end": func(f *format) { f.yOffset = 1 },
		"tiny":         func(f *format) { f.height = 64 },
	} {
		f := rgb565(320, 240)
		spoil(&f)
		if _, err := newSurface("test", make([]byte, 320*240*2), f, 0); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
