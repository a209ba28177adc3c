package display

import (
	"bytes"
	"testing"
	"testing/synctest"
)

func TestAScreenshotTellsNothingOfTheCaptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, scene := openVirtual(t, Config{Width: 320, Height: 240}), ordinary(Clock)
		scene.Heard = "Äh"
		show(t, s, scene)
		firstShot, firstCanvas := screenshot(t, s), canvas(s)
		scene.Heard, scene.Said = "what is the door's code", "It is four, seven, one, one, just as it was yesterday and the day before."
		show(t, s, scene)
		if bytes.Equal(firstCanvas.Pix, canvas(s).Pix) {
			t.Error("the room sees no difference")
		}
		if !bytes.Equal(firstShot.Pix, screenshot(t, s).Pix) {
			t.Error("a screenshot shows a difference")
		}
	})
}
