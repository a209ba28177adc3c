package display

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

const (
	// phases is how many places within a pixel a glyph may start at.
	phases = 4
	// maxStamps is how many bytes of drawn glyphs are remembered.
	maxStamps = 1 << 20
	slant     = 0.2
)

type stampKey struct {
	font        *fontFile
	id          uint16
	look        style
	size, phase int
}

// A stamp is a drawn glyph, about a pen at 0,0. Both parts are nil for one with no ink.
type stamp struct {
	mask   *image.Alpha
	colour *image.RGBA
}

func (t *typeface) stamp(key stampKey) stamp {
	s, known := t.stamps[key]
	if known {
		return s
	}
	if t.stamps == nil || t.stampBytes > maxStamps {
		t.stamps, t.stampBytes = map[stampKey]stamp{}, 0
	}
	if key.font == t.fonts.open[emojiFont] {
		s.colour = emojiPicture(key)
	} else {
		s.mask = t.outline(key)
	}
	t.stamps[key] = s
	t.stampBytes += 128 // for the entry itself
	if s.mask != nil {
		t.stampBytes += len(s.mask.Pix)
	} else if s.colour != nil {
		t.stampBytes += len(s.colour.Pix)
	}
	return s
}

func (t *typeface) outline(key stampKey) *image.Alpha {
	segments, err := key.font.LoadGlyph(&t.fonts.buffer, sfnt.GlyphIndex(key.id), fixed.I(key.size), nil)
	if err != nil || len(segments) == 0 {
		return nil
	}
	var lean float32
	if key.look&italic != 0 {
		lean = slant
	}
	shifts := []float32{float32(key.phase) / phases}
	if key.font.file != nil { // installed fonts are lighter than the built-in one
		shifts = append(shifts, shifts[0]+float32(key.size)/64)
	}
	if key.look&bold != 0 {
		shifts = append(shifts, shifts[len(shifts)-1]+float32(key.size)*boldness/unit)
	}
	b := segments.Bounds()
	left, right := float32(b.Min.X)-lean*float32(b.Max.Y), float32(b.Max.X)-lean*float32(b.Min.Y)
	box := image.Rect(int(left/64)-1, b.Min.Y.Floor(), int(right/64+shifts[len(shifts)-1])+2, b.Max.Y.Ceil())
	box = box.Intersect(image.Rect(-4*key.size, -2*key.size, 8*key.size, 2*key.size)) // whatever a font claims
	mask, pen := image.NewAlpha(box), vector.NewRasterizer(box.Dx(), box.Dy())
	for _, shift := range shifts {
		for _, segment := range segments {
			var x, y [3]float32
			for i, p := range segment.Args {
				x[i] = (float32(p.X)-lean*float32(p.Y))/64 + shift - float32(box.Min.X)
				y[i] = float32(p.Y)/64 - float32(box.Min.Y)
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				pen.MoveTo(x[0], y[0])
			case sfnt.SegmentOpLineTo:
				pen.LineTo(x[0], y[0])
			case sfnt.SegmentOpQuadTo:
				pen.QuadTo(x[0], y[0], x[1], y[1])
			case sfnt.SegmentOpCubeTo:
				pen.CubeTo(x[0], y[0], x[1], y[1], x[2], y[2])
			}
		}
	}
	pen.Draw(mask, box, image.Opaque, image.Point{})
	return mask
}

// emojiPicture averages several samples for each pixel. Noto's emoji are a little larger than their letters.
func emojiPicture(key stampKey) *image.RGBA {
	const samples = 4
	decoded, err := png.Decode(bytes.NewReader(key.font.shaper.PNG(key.id)))
	if err != nil {
		return nil
	}
	from := image.NewRGBA(decoded.Bounds())
	draw.Draw(from, from.Rect, decoded, image.Point{}, draw.Src)
	size := fitted(from.Rect.Size(), image.Pt(key.size*5/4, key.size*7/6))
	out := image.NewRGBA(image.Rectangle{Max: size})
	for i := range size.X * size.Y {
		var sum [4]int
		for n := range samples * samples {
			x := (i%size.X*samples + n%samples) * from.Rect.Dx() / (size.X * samples)
			y := (i/size.X*samples + n/samples) * from.Rect.Dy() / (size.Y * samples)
			for channel, value := range from.Pix[from.PixOffset(x, y):][:4] {
				sum[channel] += int(value)
			}
		}
		for channel, total := range sum {
			out.Pix[i*4+channel] = uint8(total / (samples * samples))
		}
	}
	out.Rect = out.Rect.Sub(image.Pt(0, key.size*15/16))
	return out
}

// text paints one line from the left end of its baseline.
func (b *brush) text(t *typeface, m mark) {
	pen, baseline := 0, m.box.Min.Y+m.size*103/100
	for _, g := range t.shape(m.text, m.look).glyphs {
		x := m.box.Min.X*phases + (pen+int(g.X))*m.size*phases/unit
		pen += int(g.Advance)
		s := t.stamp(stampKey{g.font, g.ID, m.look & (bold | italic), m.size, x & (phases - 1)})
		at := image.Pt(x/phases, baseline-int(g.Y)*m.size/unit)
		if s.mask != nil {
			b.mask(s.mask, at, m.colour)
		} else if s.colour != nil {
			seen := s.colour.Rect.Add(at).Intersect(b.clip)
			draw.Draw(b.canvas, seen, s.colour, seen.Min.Sub(at), draw.Over)
		}
	}
}

func (b *brush) mask(mask *image.Alpha, at image.Point, c rgb) {
	seen, colour := mask.Rect.Add(at).Intersect(b.clip), c.lanes()
	for y := seen.Min.Y; y < seen.Max.Y; y++ {
		row := b.row(seen, y)
		for i, a := range mask.Pix[mask.PixOffset(seen.Min.X-at.X, y-at.Y):][:seen.Dx()] {
			if a > 0 {
				blend(&row[i], colour, uint64(a)+uint64(a>>7))
			}
		}
	}
}
