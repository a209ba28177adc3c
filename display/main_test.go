package display

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/dev/must"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// ordinary is a healthy scene. Under synctest its clock starts at 09:48.
func ordinary(mode Mode) Scene {
	return Scene{
		Mode: mode, Link: Online, Room: "Kitchen", Brightness: 1,
		TimeKnown: true, TimeOffset: 9*time.Hour + 48*time.Minute, Zone: time.UTC,
	}
}

func openVirtual(t testing.TB, c Config) *Screen {
	c.Device = "virtual"
	s, err := Open(c)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, s.Close()) })
	return s
}

func show(t testing.TB, s *Screen, scene Scene) {
	t.Helper()
	must.Succeed(t, s.Show(scene))
}

// pass moves synctest's clock on, and lets the screen catch up.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// canvas is what the room sees, undimmed.
func canvas(s *Screen) *image.RGBA {
	s.mu.Lock()
	defer s.mu.Unlock()
	return painted(s.picture)
}

func painted(p *picture) *image.RGBA {
	img := image.NewRGBA(p.bounds)
	p.paint(img)
	return img
}

// glass is a device that has had only the changes to a picture, in strips.
type glass struct {
	drawer
	pixels *image.RGBA
}

func (g glass) Draw(r image.Rectangle, src image.Image, from image.Point) error {
	draw.Draw(g.pixels, r, src, from, draw.Src)
	return nil
}

func (g glass) follow(p *picture, scene Scene, now time.Time) (next time.Time) {
	damage, next := p.update(scene, now)
	_ = p.draw(g, damage...) // glass does not fail
	return next
}

func (g glass) stale(p *picture) bool { return !bytes.Equal(g.pixels.Pix, painted(p).Pix) }

func screenshot(t testing.TB, s *Screen) *image.RGBA {
	t.Helper()
	var file bytes.Buffer
	must.Succeed(t, s.WritePNG(&file))
	img, err := png.Decode(&file)
	must.Succeed(t, err)
	return img.(*image.RGBA)
}
