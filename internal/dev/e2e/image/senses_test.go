//go:build image

package image

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/must"
)

// screenshot is QEMU's own view of the display. It is kept under this name.
func (m *machine) screenshot(name string) image.Image {
	path := filepath.Join(m.dir, "screen.png")
	m.ask("screendump", fmt.Sprintf(`{"filename":%q,"format":"png"}`, path), new(struct{}))
	data := readFile(m.t, path)
	save(m.t, name+".png", data)
	picture, err := png.Decode(strings.NewReader(data))
	must.Succeed(m.t, err)
	return picture
}

func (m *machine) control(route string) string {
	return "busybox wget -qO- http://127.0.0.1:8776/control/" + route
}

// drawn is what the bridge believes that the screen shows.
func (m *machine) drawn() image.Image {
	picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(m.shell(m.control("screen.png")+" | base64"))))
	must.Succeed(m.t, err)
	return picture
}

// awaitPicture waits until the display shows the bridge's picture, pixel for pixel.
func (m *machine) awaitPicture(name string) {
	m.t.Helper()
	m.await("the "+name+" picture on the display", time.Second, func() bool {
		drawn := m.drawn()
		shown := m.screenshot(name)
		return difference(shown, drawn) == 0 && lit(shown) > 0.005
	})
}

// difference is the share of pixels that differ.
func difference(a, b image.Image) float64 {
	if a.Bounds() != b.Bounds() {
		return 1
	}
	return share(a, func(x, y int) bool { return rgb(a, x, y) != rgb(b, x, y) })
}

// lit is the share of bright pixels.
func lit(picture image.Image) float64 {
	return share(picture, func(x, y int) bool { return rgb(picture, x, y)[1] > 128 })
}

func rgb(picture image.Image, x, y int) [3]uint32 {
	r, g, b, _ := picture.At(x, y).RGBA()
	return [3]uint32{r >> 8, g >> 8, b >> 8}
}

func share(picture image.Image, counts func(x, y int) bool) float64 {
	size, count := picture.Bounds().Size(), 0
	for i := range size.X * size.Y {
		if counts(i%size.X, i/size.X) {
			count++
		}
	}
	return float64(count) / float64(size.X*size.Y)
}

// notes is notesIn for all that the machine's own sound card has played.
func (m *machine) notes(pitches ...float64) []float64 {
	return notesIn(samples(m.t, filepath.Join(m.dir, "sound.wav")), pitches...)
}

// samples reads one of QEMU's recordings, which does not exist until its device does.
func samples(t *testing.T, path string) []byte {
	const header = 44
	recording, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		must.Succeed(t, err)
	}
	return recording[min(header, len(recording)):]
}

// notesIn lists, in the order first heard, those of the pitches that dominate 20 ms of the samples.
func notesIn(samples []byte, pitches ...float64) (heard []float64) {
	const frame, rate, window = 4, 44100, 882 // 16-bit stereo
	for block := range slices.Chunk(samples, window*frame) {
		for _, pitch := range pitches {
			var energy float64
			var atPitch complex128
			for i := range len(block) / frame {
				sample := float64(int16(binary.LittleEndian.Uint16(block[i*frame:])))
				energy += sample * sample
				atPitch += cmplx.Rect(sample, 2*math.Pi*pitch*float64(i)/rate)
			}
			loud, pure := energy/window > 100*100, 2*math.Pow(cmplx.Abs(atPitch), 2)/window > energy/2
			if loud && pure && !slices.Contains(heard, pitch) {
				heard = append(heard, pitch)
			}
		}
	}
	return heard
}
