package display

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

func steps(count int) *Card {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "Stir it, step %d\n", i+1)
	}
	return &Card{Text: text.String()}
}

// whole lists the lines that are not cut off.
func whole(p *picture) (lines []string) {
	for _, m := range p.layout.marks {
		if m.text != "" && (m.window.Empty() || m.box.In(m.window)) {
			lines = append(lines, m.text)
		}
	}
	return lines
}

func TestALongCardShowsEveryLineWithinItsReadingTime(t *testing.T) {
	p, scene := testPicture(t, 240, 240), ordinary(CardMode)
	scene.Card = steps(18)
	device := glass{pixels: image.NewRGBA(p.bounds)}
	seen, frames, end := map[string]time.Duration{}, 0, noon().Add(scene.Card.ReadingTime())
	for now := noon(); now.Before(end); frames++ {
		next := device.follow(p, scene, now)
		for _, line := range whole(p) {
			seen[line] += earlier(next, end).Sub(now)
		}
		now = next
	}
	for line := range strings.Lines(scene.Card.Text) {
		if line = strings.TrimSpace(line); seen[line] < 3*time.Second {
			t.Errorf("%q shows for %v", line, seen[line])
		}
	}
	if frames > 100 {
		t.Errorf("it took %d frames", frames)
	}
	if device.stale(p) {
		t.Error("scrolling left stale pixels")
	}
	if p.update(scene, end); whole(p)[0] != "Stir it, step 1" {
		t.Errorf("it starts again at %q", whole(p)[0])
	}
}

// turned gives, for each rotation, where on the panel a place in the upright picture is.
func turned(rotate int, x, y float64) (float64, float64) {
	return map[int]float64{0: x, 90: 1 - y, 180: 1 - x, 270: y}[rotate], map[int]float64{0: y, 90: x, 180: 1 - y, 270: 1 - x}[rotate]
}

func TestAFingerScrollsACardAndItStaysThere(t *testing.T) {
	for _, rotate := range []int{0, 90, 180, 270} {
		synctest.Test(t, func(t *testing.T) {
			s, scene := openVirtual(t, Config{Width: 320, Height: 240, Rotate: rotate}), ordinary(CardMode)
			scene.Card = steps(30)
			show(t, s, scene)
			drag := func(down float64, wait time.Duration) []string {
				fromX, fromY := turned(rotate, 0, 0)
				toX, toY := turned(rotate, 0, down)
				s.Drag(toX-fromX, toY-fromY)
				pass(wait)
				s.mu.Lock()
				defer s.mu.Unlock()
				return whole(s.picture)
			}
			if lines := drag(-9, 2*time.Minute); lines[len(lines)-1] != "Stir it, step 30" {
				t.Errorf("at %d°, a drag upwards shows %q", rotate, lines)
			}
			if lines := drag(0.2, time.Second); slices.Contains(lines, "Stir it, step 30") || slices.Contains(lines, "Stir it, step 1") {
				t.Errorf("at %d°, a short drag back shows %q", rotate, lines)
			}
		})
	}
}

// The touch goes where the device's own memory has the button's colour, also after the picture is turned.
func TestATouchFindsTheButtonThatThePanelShowsThere(t *testing.T) {
	for _, rotate := range []int{0, 90, 180, 270} {
		synctest.Test(t, func(t *testing.T) {
			s, scene := openVirtual(t, Config{Width: 320, Height: 240, Rotate: (rotate + 90) % 360}), ordinary(CardMode)
			scene.Card = &Card{Title: "Which?", Choices: []string{"Tea", "Coffee", "Milk", "Juice", "Water"}}
			show(t, s, scene)
			must.Succeed(t, s.Rotate(rotate))
			synctest.Wait()
			device, size := s.panel.drawer.(*surface), s.picture.bounds.Size()
			for _, m := range s.picture.layout.marks {
				want := slices.Index(scene.Card.Choices, m.text)
				if m.text == "" {
					continue
				}
				beside := image.Pt(m.box.Min.X-4, (m.box.Min.Y+m.box.Max.Y)/2)
				x, y := turned(rotate, float64(beside.X)/float64(size.X), float64(beside.Y)/float64(size.Y))
				onButton := device.memory[int(y*240)*device.stride+int(x*320)*4] > 60
				if got, ok := s.ChoiceAt(scene.Card, x, y); ok != (want >= 0) || ok != onButton || ok && got != want {
					t.Errorf("at %d°, a touch at %q gives %d, %v", rotate, m.text, got, ok)
				}
			}
			x, y := turned(rotate, 0.5, 0.9)
			if _, ok := s.ChoiceAt(&Card{}, x-0.1, y-0.02); ok {
				t.Error("a touch answers a card that is not up")
			}
			scene.Alert = "Smoke"
			if show(t, s, scene); len(s.picture.layout.buttons) > 0 {
				t.Error("there are buttons under an alert")
			}
		})
	}
}

func FuzzACardStaysBetweenTheSidesOfTheScreen(f *testing.F) {
	for _, text := range []string{recipe, forecast, scripts, "|a|b|c|d|e|f|g|h|\n|-|-|-|-|-|-|-|-|\n|שלום עולם|WWW|🍕", "- \u200d\u0301*[!", "999. אב"} {
		f.Add(text)
	}
	p := testPicture(f, 320, 240)
	f.Fuzz(func(t *testing.T, text string) {
		scene := ordinary(CardMode)
		scene.Card = &Card{Text: text}
		p.update(scene, noon())
		for _, m := range p.sheet.page.marks {
			if slack := 4 * m.size; m.box.Min.X < -slack || m.box.Max.X > p.sheet.box.X+slack { // one letter may be wider than its column
				t.Fatalf("%q is at %v", m.text, m.box)
			}
		}
	})
}

func BenchmarkCard(b *testing.B) {
	for name, text := range map[string]string{
		"recipe": strings.Repeat(recipe+"\n", 9), "scripts": scripts, "unclosed": strings.Repeat("*a [", 1000),
		"table": "|a|b|\n|-|-|\n" + strings.Repeat("|1|2|\n", 660), "no font": "\U00030000\ue000",
	} {
		b.Run(name, func(b *testing.B) {
			p, scene := testPicture(b, 800, 480), ordinary(CardMode)
			b.ReportAllocs()
			for b.Loop() {
				scene.Card = &Card{Text: text}
				p.update(scene, noon())
			}
		})
	}
	b.Run("scrolling", func(b *testing.B) {
		p, scene := testPicture(b, 800, 480), ordinary(CardMode)
		scene.Card = &Card{Text: strings.Repeat(recipe+"\n", 9)}
		b.ReportAllocs()
		for by := -40; b.Loop(); by = -by {
			p.dragged = by
			p.update(scene, noon())
		}
	})
}
