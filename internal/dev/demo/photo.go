package main

import (
	"image"
	"image/color"
	"math"
)

// sunset paints hills under an evening sky. It is larger than the screen, so that the hub has to scale it.
func sunset() image.Image {
	const width, height = 1600, 960
	dusk, glow := color.RGBA{44, 48, 110, 255}, color.RGBA{255, 150, 90, 255}
	sun, night := color.RGBA{255, 240, 200, 255}, color.RGBA{20, 16, 44, 255}
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for column := range width {
		x := float64(column) / height
		var ridges [4]float64
		for i := range ridges {
			n := float64(i)
			ridges[i] = 0.6 + 0.09*n + 0.045*math.Sin((4-0.5*n)*x+2.3*n) + 0.012*math.Sin(13*x+5*n)
		}
		for row := range height {
			y := float64(row) / height
			shade := mix(dusk, glow, y/0.62)
			fromSun := math.Hypot(x-1.1, y-0.48)
			shade = mix(shade, sun, math.Exp((0.08-fromSun)*9)/2+max(0, (0.08-fromSun)*200))
			for i, ridge := range ridges {
				if y > ridge {
					shade = mix(glow, night, 0.5+float64(i)/7+(y-ridge)/2)
				}
			}
			picture.SetRGBA(column, row, shade)
		}
	}
	return picture
}

// mix goes a share of the way from one colour to another, and no further.
func mix(from, to color.RGBA, share float64) color.RGBA {
	between := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*min(share, 1)) }
	return color.RGBA{between(from.R, to.R), between(from.G, to.G), between(from.B, to.B), 255}
}
