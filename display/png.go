package display

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"sync"
	"weak"
)

// pngCache lets one encoding run at a time, and keeps its result while the
// screen stays the same.
type pngCache struct {
	mu      sync.Mutex
	version uint64
	encoded []byte                   // replaced, never changed: readers may still hold it
	scratch weak.Pointer[pngScratch] // reused by a poller, freed by the next collection
}

type pngScratch struct {
	shot   *image.RGBA
	buffer *png.EncoderBuffer
}

func (p *pngScratch) Get() *png.EncoderBuffer  { return p.buffer }
func (p *pngScratch) Put(b *png.EncoderBuffer) { p.buffer = b }

// WritePNG writes what the screen shows now, upright and dimmed as it is, but for the captions.
// A slow writer holds up neither drawing nor other callers. Without a device it
// writes nothing and returns ErrNoScreen.
func (s *Screen) WritePNG(w io.Writer) error {
	encoded, err := s.encodePNG()
	if err != nil {
		return err
	}
	if _, err := w.Write(encoded); err != nil {
		return fmt.Errorf("write screen picture: %w", err)
	}
	return nil
}

func (s *Screen) encodePNG() ([]byte, error) {
	c := &s.png
	c.mu.Lock()
	defer c.mu.Unlock()

	scratch, version, light, err := s.shoot()
	if err != nil {
		return nil, err
	}
	if scratch == nil {
		return c.encoded, nil
	}
	if light < 1 {
		dim(scratch.shot, gain(max(light, 0)))
	}
	out := bytes.NewBuffer(make([]byte, 0, len(c.encoded)*9/8))
	encoder := png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: scratch}
	if err := encoder.Encode(out, scratch.shot); err != nil {
		return nil, fmt.Errorf("encode screen picture: %w", err)
	}
	c.encoded, c.version = out.Bytes(), version
	return c.encoded, nil
}

// shoot needs the cache's lock. It returns no picture if the cache is up to date.
func (s *Screen) shoot() (_ *pngScratch, version uint64, light float64, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.problem != nil || s.Frame() == s.png.version {
		return nil, 0, 0, s.problem
	}
	scratch := s.png.scratch.Value()
	if scratch == nil || scratch.shot.Rect != s.picture.bounds {
		scratch = &pngScratch{shot: image.NewRGBA(s.picture.bounds)}
		s.png.scratch = weak.Make(scratch)
	}
	s.picture.paint(scratch.shot)
	s.picture.hideCaptions(scratch.shot)
	return scratch, s.Frame(), s.panel.light, nil
}

func dim(img *image.RGBA, gain float64) {
	var level [256]uint8
	for v := range level {
		level[v] = uint8(float64(v)*gain + 0.5)
	}
	for p := img.Pix; len(p) >= 4; p = p[4:] {
		p[0], p[1], p[2], p[3] = level[p[0]], level[p[1]], level[p[2]], 0xff
	}
}
