package display

import (
	"image"
	"testing"
)

func TestAPhotoGoesToTheEdgesUnderTheBadges(t *testing.T) {
	white := image.NewYCbCr(image.Rect(0, 0, 320, 240), image.YCbCrSubsampleRatio420)
	for i := range white.Y {
		white.Y[i], white.Cb[i/4], white.Cr[i/4] = 255, 128, 128
	}
	s := openVirtual(t, Config{Width: 320, Height: 240})
	for name, c := range map[string]struct {
		mode         Mode
		card         *Card
		edge, corner bool // whether the photo shows at the right, and where the small clock goes
	}{
		"a slide":      {Clock, nil, true, false},
		"a bare card":  {CardMode, &Card{Image: white}, true, true},
		"with a title": {CardMode, &Card{Title: "Snow", Image: white}, false, false},
	} {
		scene := ordinary(c.mode)
		scene.Photo, scene.Card, scene.CameraInUse, scene.Brightness = white, c.card, true, 1
		show(t, s, scene)
		img := screenshot(t, s)
		bright := func(x, y int) bool { return img.RGBAAt(x, y).R == 255 }
		if bright(319, 120) != c.edge || bright(60, 220) != c.corner || bright(160, 14) {
			t.Errorf("%s: the edge is %v, the corner %v, and the badge %v", name, img.At(319, 120), img.At(60, 220), img.At(160, 14))
		}
	}
}
