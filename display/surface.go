package display

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"runtime/debug"

	"comstar/internal/platform/hint"
)

// channel is where one colour sits in a pixel.
type channel struct{ offset, length int }

// format is how a device lays out its visible pixels in memory.
type format struct {
	width, height           int
	xOffset, yOffset        int
	stride                  int // bytes from one row to the next
	bits                    int
	red, green, blue, alpha channel
}

func (f format) validate(memory int) error {
	if f.bits != 16 && f.bits != 32 {
		return hint.Add(fmt.Errorf("it has %d bits a pixel", f.bits), "set 16 or 32, for example with `fbset -depth 32`")
	}
	for _, c := range []channel{f.red, f.green, f.blue} {
		if c.length < 4 || c.length > 10 || c.offset+c.length > f.bits {
			return hint.Add(fmt.Errorf("it has a %d-bit colour at bit %d", c.length, c.offset), "choose an RGB mode")
		}
	}
	if min(f.width, f.height) < minSide || max(f.width, f.height) > maxSide {
		return hint.Add(fmt.Errorf("it is %d×%d", f.width, f.height), "choose a mode with sides between %d and %d", minSide, maxSide)
	}
	rowEnd := (f.xOffset + f.width) * f.bits / 8
	if rowEnd > f.stride || (f.yOffset+f.height-1)*f.stride+rowEnd > memory {
		return hint.Add(fmt.Errorf("its %d×%d picture does not fit its %d bytes", f.width, f.height, memory), "choose a smaller mode")
	}
	return nil
}

// surface is a periph Drawer over pixel memory. It takes an upright picture,
// and rotates, dims, dithers and packs it.
type surface struct {
	format
	name   string
	memory []byte
	rotate int
	opaque uint32
	// levels maps each 8-bit value to its channel's scale and place. At 16 bits
	// it keeps four bits of fraction to dither, and each channel has its own lane.
	levels [3][256]uint64
}

func newSurface(name string, memory []byte, f format, rotate int) (*surface, error) {
	if err := f.validate(len(memory)); err != nil {
		return nil, err
	}
	s := &surface{format: f, name: name, memory: memory, rotate: rotate}
	s.opaque = (1<<f.alpha.length - 1) << f.alpha.offset
	s.setGain(1)
	return s, nil
}

// setGain dims whatever is drawn from now on.
func (s *surface) setGain(gain float64) {
	for i, c := range [...]channel{s.red, s.green, s.blue} {
		top := float64(int(1)<<c.length - 1)
		for v := range 256 {
			level := float64(v) / 255 * gain * top
			if s.bits == 16 {
				s.levels[i][v] = uint64(level*16+0.5) << (i*lane + c.offset)
			} else {
				s.levels[i][v] = uint64(level+0.5) << c.offset
			}
		}
	}
}

func (s *surface) String() string          { return s.name }
func (s *surface) ColorModel() color.Model { return color.RGBAModel }

// Halt turns every pixel black.
func (s *surface) Halt() error {
	b := s.Bounds()
	row := image.NewRGBA(image.Rect(0, 0, b.Dx(), 1))
	row.Rect, row.Stride = b, 0 // every row is the same row
	return s.Draw(b, row, image.Point{})
}

func (s *surface) Bounds() image.Rectangle {
	if s.rotate%180 != 0 {
		return image.Rect(0, 0, s.height, s.width)
	}
	return image.Rect(0, 0, s.width, s.height)
}

// Draw returns an error, and does not crash, if the memory is a mapping whose
// device has gone.
func (s *surface) Draw(dst image.Rectangle, src image.Image, sp image.Point) (err error) {
	shift := sp.Sub(dst.Min)
	r := dst.Intersect(s.Bounds()).Intersect(src.Bounds().Sub(shift))
	if r.Empty() {
		return nil
	}
	img, ok := src.(*image.RGBA)
	if !ok {
		img = image.NewRGBA(r.Add(shift))
		draw.Draw(img, img.Rect, src, img.Rect.Min, draw.Src)
	}

	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("its memory has gone (fault at %#x)", p.Addr())
		default:
			panic(p)
		}
	}()

	// Write in the device's order, which its memory is fast at, and walk the
	// picture from the matching corner.
	pix, line := asWords[uint32](img.Pix), img.Stride/4
	area, corner, across, down := r, r.Min, 1, line
	switch s.rotate {
	case 90:
		area = image.Rect(s.width-r.Max.Y, r.Min.X, s.width-r.Min.Y, r.Max.X)
		corner, across, down = image.Pt(r.Min.X, r.Max.Y-1), -line, 1
	case 180:
		area = image.Rect(s.width-r.Max.X, s.height-r.Max.Y, s.width-r.Min.X, s.height-r.Min.Y)
		corner, across, down = image.Pt(r.Max.X-1, r.Max.Y-1), -1, -line
	case 270:
		area = image.Rect(r.Min.Y, s.height-r.Max.X, r.Max.Y, s.height-r.Min.X)
		corner, across, down = image.Pt(r.Max.X-1, r.Min.Y), line, -1
	}
	from, size := img.PixOffset(corner.X+shift.X, corner.Y+shift.Y)/4, s.bits/8
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := s.memory[(y+s.yOffset)*s.stride+(area.Min.X+s.xOffset)*size:][:area.Dx()*size]
		if s.bits == 16 {
			s.pack16(asWords[uint16](row), pix, from, across, area.Min.X, y)
		} else {
			s.pack32(asWords[uint32](row), pix, from, across)
		}
		from += down
	}
	return nil
}

func (s *surface) pack32(row, pix []uint32, from, step int) {
	levels, opaque := &s.levels, s.opaque
	last, packed := uint32(0), opaque // most pixels are like their neighbours
	for i := range row {
		if p := pix[from+i*step]; p != last {
			last, packed = p, uint32(levels[0][uint8(p)]|levels[1][uint8(p>>8)]|levels[2][uint8(p>>16)])|opaque
		}
		row[i] = packed
	}
}

// bayer is a 4×4 ordered dither. It is fixed to the device, so a partial
// redraw leaves no seam and a still picture does not shimmer.
const bayer = "\x00\x08\x02\x0a" + "\x0c\x04\x0e\x06" + "\x03\x0b\x01\x09" + "\x0f\x07\x0d\x05"

// lane is the room for a 16-bit pixel's channel, in place, and its fraction.
const lane = 21

func (s *surface) pack16(row []uint16, pix []uint32, from, step, x, y int) {
	var ones, whole uint64
	for i, c := range [...]channel{s.red, s.green, s.blue} {
		ones |= 1 << (i*lane + c.offset)
		whole |= (1<<c.length - 1) << (i*lane + c.offset + 4)
	}
	var dither [4]uint64
	for i := range dither {
		dither[i] = ones * uint64(bayer[y&3*4+(x+i)&3])
	}
	levels, opaque := &s.levels, uint16(s.opaque)
	for i := range row {
		p := pix[from+i*step]
		v := (levels[0][uint8(p)] + levels[1][uint8(p>>8)] + levels[2][uint8(p>>16)] + dither[i&3]) & whole >> 4
		row[i] = uint16(v|v>>lane|v>>(2*lane)) | opaque
	}
}
