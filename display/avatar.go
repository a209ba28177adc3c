package display

import (
	"image"
	"math"
)

const (
	// reachX and reachY are how far from home, in body radii, the avatar paints.
	reachX, reachY = 1.58, 1.56
	// The body is shaded from a table, by the square of the distance from its middle.
	haloEnd = 1.42
	shades  = 2048

	ink  rgb = 0x2a2150
	rose rgb = 0xff7d9c
)

// shade makes a pixel from the skin colour there: skin×weight + add, in lanes.
type shade struct{ weight, add uint64 }

// column is the part of the body's shading that depends on x alone.
type column struct {
	square float32
	skin   uint64
}

// avatar paints a small glowing creature with a star over its head.
type avatar struct {
	pose
	bounds  image.Rectangle // empty when it is not showing
	aura    rgb
	columns []column
	shades  [shades]shade
}

func (a *avatar) strike(p pose) {
	a.pose = p
	a.bounds = around(p.home, p.radius*reachX-2, p.radius*reachY-2)
	a.aura = a.tint(0x8a7dff, 0x2b3585, 0x3fdcae, 0xff5c7a, 0xffab45).mix(aqua, a.listen)
	a.fillShades(a.aura, a.tint(0xf1e9ff, 0x8c96dc, 0xe6fff5, 0xffe3ea, 0xfff3d6))
}

// tint picks a colour by mood.
func (a *avatar) tint(calm, asleep, joy, worry, surprise rgb) rgb {
	return calm.mix(asleep, a.sleep).mix(joy, a.joy).mix(worry, a.worry).mix(surprise, a.surprise)
}

func (a *avatar) paint(b *brush) {
	middle := point{a.home.x + a.shift.x*a.radius, a.home.y + (0.16+a.shift.y)*a.radius}
	a.body(b, middle)

	b.place(a.home.x, a.home.y, a.radius)
	b.glow(a.shift.x, 1.36, 0.85+a.shift.y, 0.09, a.aura, 0.3+a.shift.y)
	a.star(b)
	a.snores(b)
	a.ripples(b)

	b.place(middle.x, middle.y, a.radius)
	b.glow(-0.33, -0.52-a.stretch, 0.42, 0.27, 0xffffff, 0.5-0.42*a.sleep)
	b.place(middle.x+0.17*a.gaze.x*a.radius, middle.y+(0.11*a.gaze.y-0.03)*a.radius, a.radius)
	for _, side := range [...]float64{-1, 1} {
		b.glow(side*0.6-0.04*a.gaze.x, 0.23+side*0.6*a.tilt, 0.25, 0.17, rose, 0.55+0.25*a.joy-0.33*a.sleep)
		a.eye(b, side)
	}
	a.mouth(b)
}

// body paints the skin and its halo, at one multiplication a pixel.
func (a *avatar) body(b *brush, middle point) {
	crown := a.tint(0xfff0ee, 0x7b80bd, 0xfbffe0, 0xffe8e0, 0xfff8dc)
	belly := a.tint(0xb29cff, 0x3d4291, 0x6fdcc8, 0xe887b4, 0xffab7a)
	left := a.tint(0xffc9b8, 0x6f68ad, 0xd8f7c4, 0xffb9b9, 0xffd9a0)
	right := a.tint(0xb4c4ff, 0x4a63ad, 0x9be6ee, 0xd9a5e8, 0xffbfae)

	rx := a.radius * 1.06 * (1 - 0.7*a.stretch)
	above, below := a.radius*0.98*(1+a.stretch), a.radius*0.8*(1+a.stretch)
	r := image.Rect(int(middle.x-rx*haloEnd), int(middle.y-above*haloEnd), int(middle.x+rx*haloEnd)+1, int(middle.y+below*haloEnd)+1)
	r = r.Intersect(b.clip)
	const perSquare = shades / (haloEnd * haloEnd)
	columns := a.columns[r.Min.X:r.Max.X]
	for i := range columns {
		u := (float64(r.Min.X+i) + 0.5 - middle.x) / rx
		columns[i] = column{float32(u * u * perSquare), left.mix(right, smooth(-1, 1.1, u)).lanes() * 3}
	}
	for y := r.Min.Y; y < r.Max.Y; y++ {
		dy := float64(y) + 0.5 - middle.y
		v := dy / lerp(above, below, smooth(-a.radius, a.radius, dy))
		// Fuller low down, like something soft at rest.
		widen := float32(1.07 - 0.16*smooth(-0.6, 1, v))
		square, skin := float32(v*v*perSquare), crown.mix(belly, smooth(-0.55, 1.15, v)).lanes()*5
		a.shadeRow(b.row(r, y), columns, widen, square, skin)
	}
}

func (a *avatar) shadeRow(row []uint32, columns []column, widen, square float32, skin uint64) {
	for i, c := range columns {
		if n := uint(int(c.square*widen + square)); n < shades {
			s := a.shades[n]
			row[i] = pixel((c.skin+skin)>>3&laneMask*s.weight + s.add)
		}
	}
}

func (a *avatar) fillShades(aura, rim rgb) {
	strength := 0.38 + 0.05*a.breath + 0.14*(a.joy+a.surprise)
	for n := range a.shades {
		d := haloEnd * math.Sqrt((float64(n)+0.5)/shades)
		cover := clamp((1-d)*a.radius/1.4 + 0.5)
		edge := clamp((d - 0.72) / 0.28)
		fade := clamp((haloEnd - 0.03 - d) / (haloEnd - 1.03))
		inside := uint64(cover * 256)
		lit := uint64(float64(inside) * edge * edge * edge * 0.55)
		halo := uint64(float64(256-inside) * strength * fade * fade * (0.7 + 0.3*fade*fade))
		a.shades[n] = shade{inside - lit, rim.lanes()*lit + aura.lanes()*halo + night.lanes()*(256-inside-halo)}
	}
}

func (a *avatar) eye(b *brush, side float64) {
	// The eye on the side it turns to is further off, and narrower.
	far := side * a.gaze.x
	x := side * (0.38 - 0.015*far)
	y, size := x*a.tilt, 1+0.16*max(a.surprise, a.listen)
	if brow := a.worry + a.surprise; brow > 0.03 {
		top := y - 0.27 - 0.06*a.surprise
		b.line(x-side*0.08, top-0.055*a.worry, x+side*0.01, top-0.01-0.012*a.surprise, x+side*0.1, top+0.018).
			stroke(0.032, ink, clamp(brow)*0.85)
	}
	if a.lids < 0.28 {
		b.bow(x, y+0.03-0.04*a.joy, 0.125, lerp(0.03+0.045*a.sleep, -0.11, a.joy)).stroke(0.05, ink, 1)
		return
	}
	rx, ry := 0.128*size*(1-0.06*far), 0.172*size*a.lids*(1-0.1*a.worry)
	y += 0.03 * (1 - a.lids)
	b.ellipse(x, y, rx, ry, ink, 1)
	b.glow(x+0.015*a.gaze.x, y+ry*0.52, rx*0.76, ry*0.44, a.tint(0x8f86ff, 0x4a4f9f, 0x4fd9c0, 0xd873c0, 0xe8975a), 0.85)
	shine := smooth(0.4, 0.9, a.lids)
	b.ellipse(x-rx*0.28+0.02*a.gaze.x, y-ry*0.4, 0.047*size, 0.05*size*a.lids, 0xffffff, shine)
	b.ellipse(x+rx*0.4+0.01*a.gaze.x, y+ry*0.26, 0.019, 0.019, 0xffffff, 0.85*shine)
}

func (a *avatar) mouth(b *brush) {
	x, y := 0.02*a.gaze.x-0.25*a.tilt, 0.25
	switch {
	case a.voice > 0.1:
		rx, ry := 0.11+0.03*a.voice, 0.02+0.115*a.voice
		b.ellipse(x, y+0.4*ry, rx, ry, ink, 1)
		b.glow(x, y+0.95*ry, 0.7*rx, 0.45*ry, rose, 0.9)
	case a.joy > 0.25:
		rx, ry := 0.11+0.045*a.joy, 0.19*a.joy
		grin := func(x, y float64) float64 {
			// Half an ellipse, with its corners rounded.
			side, top := ellipseDistance(x, y, rx, ry)+0.025, 0.025-y+x*a.tilt
			if side > 0 && top > 0 {
				return math.Sqrt(side*side+top*top) - 0.025
			}
			return max(side, top) - 0.025
		}
		b.fill(x, y-0.05, rx, ry, ink, 1, grin)
		b.fill(x, y-0.05, rx, ry, rose, 1, func(x, y float64) float64 {
			return max(grin(x, y)+0.016, ellipseDistance(x, y-ry, 0.1, ry*0.52))
		})
	case a.surprise > 0.25:
		b.ellipse(x, y+0.04, 0.066, 0.085*a.surprise, ink, 1)
		b.glow(x, y+0.04+0.045*a.surprise, 0.05, 0.04*a.surprise, rose, 0.9)
	default:
		b.bow(x, y+0.03*a.worry, 0.115-0.055*a.sleep-0.02*a.worry, lerp(0.06-0.037*a.sleep, -0.05, a.worry)).stroke(0.04, ink, 1)
	}
}

// star floats over the head, a little behind its movements.
func (a *avatar) star(b *brush) {
	x := 0.05*math.Sin(a.age*0.7) + 2.2*(1-a.sleep)*a.tilt
	y := -1.17 + 0.025*math.Sin(a.age*1.37-1) + 0.17*a.sleep + 0.06*a.worry - 0.05*a.surprise
	size := 0.17 + 0.012*math.Sin(a.age*2.3) + 0.035*a.joy + 0.04*a.surprise - 0.05*a.sleep - 0.03*a.worry
	colour := a.tint(0xffe2a3, 0x8f8bb0, 0xc9ffe4, 0xffb0b8, 0xffd36e)
	b.glow(x, y, size*1.5, size*1.5, colour, 0.26)
	sin, cos := math.Sincos(0.16*math.Sin(a.age*0.9) + 0.5*a.worry)
	b.fill(x, y, size, size, colour, 1, func(x, y float64) float64 {
		// Four points: a square with a circle bitten out of each corner.
		u, v := math.Abs(x*cos+y*sin)/size, math.Abs(y*cos-x*sin)/size
		bite := 1.21 - math.Sqrt((u-1.13)*(u-1.13)+(v-1.13)*(v-1.13))
		return size * max(bite-0.07, math.Sqrt(u*u+v*v)-0.96)
	})
}

// ripples close in on both sides while it listens.
func (a *avatar) ripples(b *brush) {
	if a.listen < 0.02 {
		return
	}
	for i := range 3 {
		_, t := math.Modf(a.age/1.8 + float64(i)/3)
		r := 1.52 - 0.38*t
		for _, middle := range [...]float64{0, 180} {
			b.arc(0, 0.16, r, r, middle-17, middle+17).stroke(0.04, aqua, a.listen*math.Sin(t*math.Pi))
		}
	}
}

func (a *avatar) snores(b *brush) {
	if a.sleep < 0.5 {
		return
	}
	for i := range 3 {
		_, t := math.Modf(a.age/9 + float64(i)/3)
		x, y, s := 0.92+0.36*t+0.04*math.Sin(t*7), -0.5-0.8*t, 0.035+0.05*t
		b.line(x-s, y-s, x+s, y-s, x-s, y+s, x+s, y+s).stroke(0.02+0.012*t, haze, math.Sin(t*math.Pi)*smooth(0.5, 1, a.sleep)*0.8)
	}
}
