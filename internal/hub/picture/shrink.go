package picture

import (
	"image"
	"image/draw"
	"math"

	"comstar/internal/protocol/terminal"
)

// fitted is the largest size of this shape that fits the screen and a terminal's limits. It never enlarges.
func fitted(size, screen image.Point) image.Point {
	box := image.Pt(terminal.MaxImageSide, terminal.MaxImageSide)
	if screen.X > 0 && screen.Y > 0 {
		box = image.Pt(min(box.X, screen.X), min(box.Y, screen.Y))
	}
	w, h := float64(size.X), float64(size.Y)
	scale := min(1, float64(box.X)/w, float64(box.Y)/h, math.Sqrt(terminal.MaxImagePixels/(w*h)))
	const rounding = 1e-6 // so that the longer side meets the edge
	return image.Pt(max(1, int(w*scale+rounding)), max(1, int(h*scale+rounding)))
}

// shrink averages the area that each new pixel covers, a row at a time. What is transparent becomes white.
// The scalers of x/image would need a further 280 MB for a 50-megapixel photo.
func shrink(img image.Image, size image.Point) *image.RGBA {
	from, out := img.Bounds(), image.NewRGBA(image.Rectangle{Max: size})
	columns, rows := shares(from.Dx(), size.X), shares(from.Dy(), size.Y)
	source := image.NewRGBA(image.Rect(0, 0, from.Dx(), 1))
	row, sum := make([]float32, 4*(size.X+1)), make([]float32, 4*size.X)
	for y, down := range rows {
		draw.Draw(source, source.Rect, img, from.Min.Add(image.Pt(0, y)), draw.Src)
		shrinkRow(row, source.Pix, columns)
		for i := range sum {
			sum[i] += row[i] * down.here
		}
		if y == len(rows)-1 || rows[y+1].index != down.index {
			for i := range sum {
				out.Pix[down.index*out.Stride+i] = uint8(min(255, sum[i]+0.5))
				sum[i] = row[i] * down.next
			}
		}
	}
	for i := 3; i < len(out.Pix); i += 4 {
		out.Pix[i] = 0xff
	}
	return out
}

func shrinkRow(row []float32, pixels []uint8, columns []share) {
	clear(row)
	for x, across := range columns {
		pixel, to := pixels[4*x:4*x+4], row[4*across.index:4*across.index+8]
		white := 0xff - pixel[3]
		r, g, b := float32(pixel[0]+white), float32(pixel[1]+white), float32(pixel[2]+white)
		to[0], to[1], to[2] = to[0]+r*across.here, to[1]+g*across.here, to[2]+b*across.here
		if across.next > 0 {
			to[4], to[5], to[6] = r*across.next, g*across.next, b*across.next
		}
	}
}

// A share is how much of a new pixel, and of the one after it, an old pixel covers.
type share struct {
	index      int
	here, next float32
}

func shares(from, to int) []share {
	all := make([]share, from)
	for i := range all {
		index := i * to / from
		here := min(to, (index+1)*from-i*to)
		all[i] = share{index, float32(here) / float32(from), float32(to-here) / float32(from)}
	}
	return all
}
