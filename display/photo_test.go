package display

import (
	"image"
	"testing"
	"time"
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

func TestTimersHideNoPartOfACardsPhoto(t *testing.T) {
	photo := image.NewYCbCr(image.Rect(0, 0, 320, 240), image.YCbCrSubsampleRatio420)
	for i := range photo.Y {
		photo.Cb[i/4], photo.Cr[i/4] = 128, 128
	}
	for i := 230 * 320; i < len(photo.Y); i++ {
		photo.Y[i] = 255 // only its foot is white
	}
	s, scene := openVirtual(t, Config{Width: 320, Height: 240}), ordinary(CardMode)
	scene.Card, scene.Brightness = &Card{Image: photo}, 1
	scene.Timers = TimersOf(Timer{Length: time.Hour, Ends: time.Now().Add(time.Hour)})
	show(t, s, scene)
	img := screenshot(t, s)
	for y := range 240 {
		if img.RGBAAt(100, y).B == 255 && img.RGBAAt(220, y).B == 255 {
			return
		}
	}
	t.Error("the photo's foot is hidden")
}
