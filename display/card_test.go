package display

import (
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func swatch(width, height int) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		img.SetRGBA(i%width, i/width, color.RGBA{uint8(i % width * 255 / width), uint8(i / width * 255 / height), 160, 255})
	}
	return img
}

// hum is a steady sound at 8000 samples a second.
func hum(seconds int) []int16 { return slices.Repeat([]int16{9000, -9000}, seconds*4000) }

func TestACardStaysOnTheScreenAndClearOfTheBadges(t *testing.T) {
	seeded(t, func(r *rapid.T) {
		side := rapid.IntRange(240, 400)
		p, scene := testPicture(t, side.Draw(r, "width"), side.Draw(r, "height")), ordinary(CardMode)
		text := rapid.StringOfN(rapid.RuneFrom([]rune("Wié ж\n")), 0, 200, -1)
		scene.Card, scene.Listening = &Card{Title: text.Draw(r, "title"), Text: text.Draw(r, "text")}, rapid.Bool().Draw(r, "listening")
		if rapid.Bool().Draw(r, "image") {
			scene.Card.Image = swatch(rapid.IntRange(1, 40).Draw(r, "w"), rapid.IntRange(1, 40).Draw(r, "h"))
		}
		p.update(scene, noon())
		var taken []image.Rectangle
		for i, m := range p.layout.marks {
			box := m.box
			if !m.window.Empty() {
				box = box.Intersect(m.window)
			}
			if !box.In(p.bounds) || m.text != "" && (!scene.Listening || i >= 3) && slices.ContainsFunc(taken, box.Overlaps) {
				r.Fatalf("%q at %v is off the screen, or over something", m.text, m.box)
			}
			taken = append(taken, box)
		}
	})
}

func TestListeningIsSaidInEveryModeAndAnAlertOutranksACard(t *testing.T) {
	p := testPicture(t, 320, 240)
	for _, mode := range []Mode{Avatar, Clock, Blank, CardMode} {
		scene := ordinary(mode)
		scene.Listening, scene.Card = true, &Card{Title: "Tea"}
		if p.update(scene, noon()); !strings.HasPrefix(words(p), "|Listening") || scene.light() == 0 {
			t.Errorf("%s says %q at brightness %v", mode, words(p), scene.light())
		}
		scene.Alert = "Smoke"
		if p.update(scene, noon()); words(p) != "|Listening|Smoke" {
			t.Errorf("an alert over %s says %q", mode, words(p))
		}
	}
}

func TestABlankScreenThatIsLitShowsOnlyBadges(t *testing.T) {
	p, scene := testPicture(t, 320, 240), ordinary(Blank)
	scene.CameraInUse, scene.Notice, p.volume = true, "No network", volume{50, false, noon().Add(volumeTime)}
	if p.update(scene, noon()); words(p) != "|Camera in use" {
		t.Errorf("it says %q", words(p))
	}
}

func TestTheMouthFollowsTheSound(t *testing.T) {
	p := testPicture(t, 320, 240)
	p.speech = newSpeech(slices.Concat(hum(1), make([]int16, 8000), hum(1)), 8000, noon())
	for second, open := range []bool{true, false, true, false} {
		if p.update(ordinary(Avatar), noon().Add(time.Duration(second)*time.Second+time.Second/2)); (p.avatar.voice > 0.5) != open {
			t.Errorf("in second %d the mouth is at %.2f", second, p.avatar.voice)
		}
	}
}
