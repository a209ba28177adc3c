package display

import (
	"image"
	"math"
	"math/bits"
	"unsafe"
)

// rgb is an opaque colour, written 0xRRGGBB.
type rgb uint32

// laneMask picks red, blue and green, spread far enough apart in a word for one
// multiplication to scale all three.
const laneMask = 0xff00_00ff_00ff

func (c rgb) lanes() uint64 { return uint64(c>>16&0xff) | uint64(c&0xff)<<16 | uint64(c&0xff00)<<32 }

// pixel turns lanes scaled by 256 into image.RGBA's bytes.
func pixel(v uint64) uint32 {
	v = v >> 8 & laneMask
	return uint32(v|v>>32) | 0xff000000
}

func (c rgb) mix(to rgb, t float64) rgb {
	a := uint64(clamp(t)*256 + 0.5)
	return rgb(bits.ReverseBytes32(pixel(c.lanes()*(256-a)+to.lanes()*a)) >> 8)
}

// asWords is the same memory, a pixel to an element. Red is an image.RGBA's lowest byte, as every target is little-endian.
func asWords[T uint16 | uint32](memory []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/int(unsafe.Sizeof(T(0))))
}

// blend lays colour over a pixel, with alpha out of 256.
func blend(p *uint32, colour, alpha uint64) {
	v := uint64(*p)
	*p = pixel((v|v<<32)&laneMask*(256-alpha) + colour*alpha)
}

type point struct{ x, y float64 }

// brush paints anti-aliased shapes, within clip, without allocating. Shapes
// are given in the coordinates that place sets.
type brush struct {
	canvas *image.RGBA
	clip   image.Rectangle
	origin point
	scale  float64
	path   []point  // in pixels
	cover  []uint16 // one row of a stroke
}

func (b *brush) place(x, y, scale float64) { b.origin, b.scale = point{x, y}, scale }

func (b *brush) at(x, y float64) point { return point{b.origin.x + x*b.scale, b.origin.y + y*b.scale} }

func (b *brush) row(r image.Rectangle, y int) []uint32 {
	return asWords[uint32](b.canvas.Pix[b.canvas.PixOffset(r.Min.X, y):][:r.Dx()*4])
}

// around is every pixel that a shape reaching rx and ry from c can touch.
func around(c point, rx, ry float64) image.Rectangle {
	return image.Rect(int(c.x-rx)-1, int(c.y-ry)-1, int(c.x+rx)+2, int(c.y+ry)+2)
}

func (b *brush) clear(c rgb) {
	first := b.row(b.clip, b.clip.Min.Y)
	for i := range first {
		first[i] = pixel(c.lanes() << 8)
	}
	for y := b.clip.Min.Y + 1; y < b.clip.Max.Y; y++ {
		copy(b.row(b.clip, y), first)
	}
}

// fill paints where distance, measured from (x, y), is negative. The shape
// must lie within rx and ry of that point.
func (b *brush) fill(x, y, rx, ry float64, c rgb, alpha float64, distance func(x, y float64) float64) {
	centre, colour, scale, unit := b.at(x, y), c.lanes(), b.scale, 1/b.scale
	r := around(centre, rx*b.scale, ry*b.scale).Intersect(b.clip)
	for py := r.Min.Y; py < r.Max.Y; py++ {
		row, dy := b.row(r, py), (float64(py)+0.5-centre.y)*unit
		for i := range r.Dx() {
			if cover := 0.5 - distance((float64(r.Min.X+i)+0.5-centre.x)*unit, dy)*scale; cover > 0 {
				blend(&row[i], colour, uint64(clamp(cover)*alpha*256))
			}
		}
	}
}

// ellipseDistance is exact enough near the edge, which is where it matters.
func ellipseDistance(x, y, rx, ry float64) float64 {
	u, v := x/rx, y/ry
	k := math.Sqrt(u*u + v*v)
	if k < 0.01 {
		return -min(rx, ry)
	}
	u, v = u/rx, v/ry
	return k * (k - 1) / math.Sqrt(u*u+v*v)
}

func (b *brush) ellipse(x, y, rx, ry float64, c rgb, alpha float64) {
	b.fill(x, y, rx, ry, c, alpha, func(x, y float64) float64 { return ellipseDistance(x, y, rx, ry) })
}

// pill fills r, with corners of the given radius.
func (b *brush) pill(r image.Rectangle, corner float64, c rgb) {
	rx, ry := float64(r.Dx())/2, float64(r.Dy())/2
	corner = min(corner, rx, ry)
	b.place(float64(r.Min.X)+rx, float64(r.Min.Y)+ry, 1)
	b.fill(0, 0, rx, ry, c, 1, func(x, y float64) float64 {
		dx, dy := max(math.Abs(x)-rx+corner, 0), max(math.Abs(y)-ry+corner, 0)
		return math.Sqrt(dx*dx+dy*dy) - corner
	})
}

// glow paints a spot that fades to nothing at its rim.
func (b *brush) glow(x, y, rx, ry float64, c rgb, alpha float64) {
	centre, colour := b.at(x, y), c.lanes()
	r := around(centre, rx*b.scale, ry*b.scale).Intersect(b.clip)
	perX, perY, peak := 1/(rx*b.scale), 1/(ry*b.scale), clamp(alpha)*256
	for py := r.Min.Y; py < r.Max.Y; py++ {
		row, v := b.row(r, py), (float64(py)+0.5-centre.y)*perY
		for i := range r.Dx() {
			u := (float64(r.Min.X+i) + 0.5 - centre.x) * perX
			if k := 1 - u*u - v*v; k > 0 {
				blend(&row[i], colour, uint64(int(k*k*peak)))
			}
		}
	}
}

// line adds points, as x, y pairs, to the path.
func (b *brush) line(xy ...float64) *brush {
	for ; len(xy) >= 2; xy = xy[2:] {
		b.path = append(b.path, b.at(xy[0], xy[1]))
	}
	return b
}

// arc adds part of an ellipse to the path. Degrees run clockwise from the right.
func (b *brush) arc(x, y, rx, ry, from, to float64) *brush {
	steps := math.Ceil(math.Abs(to-from) / 7)
	for i := 0.0; i <= steps; i++ {
		sin, cos := math.Sincos((from + (to-from)*i/steps) * math.Pi / 180)
		b.line(x+rx*cos, y+ry*sin)
	}
	return b
}

// bow adds a curve whose middle hangs sag below its ends.
func (b *brush) bow(x, y, halfWidth, sag float64) *brush {
	for i := -6.0; i <= 6; i++ {
		sin, cos := math.Sincos(i / 6 * 1.15)
		b.line(x+halfWidth*sin/0.913, y+sag*((cos-0.408)/0.592-0.5))
	}
	return b
}

// stroke paints the path with a round pen, and forgets it.
func (b *brush) stroke(width float64, c rgb, alpha float64) {
	reach, colour := width*b.scale/2+0.5, c.lanes()
	var r image.Rectangle
	for _, p := range b.path {
		r = r.Union(around(p, reach, reach))
	}
	r = r.Intersect(b.clip)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for i := 1; i < len(b.path); i++ {
			b.coverSegment(b.path[i-1], b.path[i], reach, r, float64(y)+0.5)
		}
		row := b.row(r, y)
		for i, cover := range b.cover[r.Min.X:r.Max.X] {
			if cover > 0 {
				blend(&row[i], colour, uint64(float64(cover)*alpha))
				b.cover[r.Min.X+i] = 0
			}
		}
	}
	b.path = b.path[:0]
}

func (b *brush) coverSegment(p, q point, reach float64, r image.Rectangle, y float64) {
	if (y < p.y-reach && y < q.y-reach) || (y > p.y+reach && y > q.y+reach) {
		return
	}
	dx, dy := q.x-p.x, q.y-p.y
	perLength := 1 / (dx*dx + dy*dy + 1e-9)
	last := min(r.Max.X-1, int(max(p.x, q.x)+reach))
	for x := max(r.Min.X, int(min(p.x, q.x)-reach)); x <= last; x++ {
		u, v := float64(x)+0.5-p.x, y-p.y
		t := clamp((u*dx + v*dy) * perLength)
		u, v = u-t*dx, v-t*dy
		if d := u*u + v*v; d < reach*reach {
			b.cover[x] = max(b.cover[x], uint16(clamp(reach-math.Sqrt(d))*256))
		}
	}
}

func clamp(t float64) float64 {
	if t < 0 {
		return 0
	}
	if t > 1 {
		return 1
	}
	return t
}

func lerp(a, b, t float64) float64 { return a + (b-a)*t }

// smooth rises from 0 at from to 1 at to, gently at both ends.
func smooth(from, to, t float64) float64 {
	t = clamp((t - from) / (to - from))
	return t * t * (3 - 2*t)
}
