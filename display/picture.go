package display

import (
	"fmt"
	"image"
	"image/draw"
	"slices"
	"time"

	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
)

const (
	awakeFrame  = time.Second / 30
	asleepFrame = time.Second / 10
	volumeTime  = 2 * time.Second
	stripRows   = 32 // of the screen's whole width
)

type volume struct {
	percent int
	muted   bool
	until   time.Time
}

// content is all that a layout depends on.
type content struct {
	scene  Scene
	minute time.Time // on the wall clock
	volume volume    // zero unless showing
	tone   tone      // for the clock; the avatar acts it out

	countdowns [3]int // the timers' seconds left
	sheet      *sheet // nil unless a card shows
	scrolled   int
}

// picture is the upright, undimmed screen, and knows what in it has changed.
// It keeps no pixels, which would be 8 MiB at 1920×1080: any part can be painted anew.
type picture struct {
	bounds   image.Rectangle
	reaction cue
	volume   volume
	speech   *speech
	dragged  int // pixels downwards, since the last update

	strip    image.RGBA // pixels on their way to the device
	brush    brush
	typeface typeface
	content  content
	layout   layout
	sheet    *sheet // of the scene's card, even while something covers it
	card     *Card
	life     life
	avatar   avatar
	damage   []image.Rectangle
}

func newPicture(size image.Point, now time.Time) (*picture, error) {
	f, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return nil, fmt.Errorf("read the built-in font: %w", err)
	}
	return &picture{
		bounds:   image.Rectangle{Max: size},
		strip:    image.RGBA{Pix: make([]byte, 4*size.X*stripRows)},
		brush:    brush{cover: make([]uint16, size.X), path: make([]point, 0, 128)},
		typeface: typeface{fonts: fonts{builtIn: &fontFile{Font: f}, dir: systemFonts}},
		life:     newLife(now),
		avatar:   avatar{columns: make([]column, size.X)},
	}, nil
}

// update returns the parts that have changed, valid until the next call, and when something next changes.
func (p *picture) update(scene Scene, now time.Time) ([]image.Rectangle, time.Time) {
	c, next := p.contentAt(scene, now)
	p.damage = p.damage[:0]
	p.followCard(&c, scene.Card, now)
	if c != p.content {
		p.setLayout(c)
	}
	if c.sheet != nil {
		next = earlier(next, c.sheet.scroll.advance(now, 0)) // only now is the page's height known
	}
	p.hurt(p.avatar.bounds)
	p.avatar.bounds = image.Rectangle{}
	if scene.showsAvatar() {
		p.avatar.strike(p.life.pose(now, scene, p.speech, p.reaction, p.layout.stage))
		p.hurt(p.avatar.bounds)
		interval := awakeFrame
		if p.avatar.sleep > 0.99 {
			interval = asleepFrame
		}
		next = earlier(next, now.Add(interval-now.Sub(p.life.born)%interval))
	}
	return p.damage, next
}

func (p *picture) contentAt(scene Scene, now time.Time) (content, time.Time) {
	if scene.light() == 0 {
		return content{scene: Scene{Mode: Blank}}, now.Add(time.Hour)
	}
	wall := scene.wallTime(now)
	c := content{scene: scene, minute: wall.Truncate(time.Minute)}
	next := now.Add(time.Minute - wall.Sub(c.minute))
	var tick time.Duration
	c.countdowns, tick = scene.Timers.countdowns(now)
	next = earlier(next, now.Add(tick))
	if now.Before(p.volume.until) {
		c.volume, next = p.volume, earlier(next, p.volume.until)
	}
	if end := p.reaction.start.Add(reactionTime); scene.Mode == Clock && now.Before(end) {
		c.tone, next = p.reaction.tone, earlier(next, end)
	}
	return c, next
}

// followCard gives the content its card's sheet, scrolled to where it should be.
func (p *picture) followCard(c *content, card *Card, now time.Time) {
	if card != p.card {
		p.card, p.sheet = card, nil
	}
	if c.scene.Mode == CardMode && c.scene.Alert == "" {
		if p.sheet == nil {
			p.sheet = newSheet(card, now)
		}
		p.sheet.scroll.advance(now, p.dragged)
		c.sheet, c.scrolled = p.sheet, p.sheet.scroll.offset
	}
	p.dragged = 0
}

func (p *picture) setLayout(c content) {
	old, first := p.layout, p.content.scene.Mode == ""
	was, is := p.content.scene, c.scene
	if was.Card != is.Card || was.Alert != is.Alert || was.Notice != is.Notice || was.Heard != is.Heard || was.Said != is.Said ||
		was.Playing != is.Playing || was.Timers != is.Timers {
		p.typeface.release()
	}
	p.content, p.layout = c, layOut(c, p.bounds, &p.typeface)
	if first || old.background != p.layout.background {
		p.hurt(p.bounds)
		return
	}
	for _, m := range slices.Concat(old.marks, p.layout.marks) {
		if !slices.Contains(old.marks, m) || !slices.Contains(p.layout.marks, m) {
			p.hurt(m.reach())
		}
	}
}

// hurt adds r to the damage, merged with whatever it overlaps.
func (p *picture) hurt(r image.Rectangle) {
	r = r.Intersect(p.bounds)
	if r.Empty() {
		return
	}
	for i := 0; i < len(p.damage); i++ {
		if p.damage[i].Overlaps(r) {
			r = r.Union(p.damage[i])
			p.damage, i = slices.Delete(p.damage, i, i+1), -1
		}
	}
	p.damage = append(p.damage, r)
}

// draw puts parts of the picture on a device, a strip at a time.
func (p *picture) draw(device drawer, parts ...image.Rectangle) error {
	strip := &p.strip
	for _, r := range parts {
		strip.Stride = 4 * r.Dx()
		rows := len(strip.Pix) / strip.Stride
		for y := r.Min.Y; y < r.Max.Y; y += rows {
			strip.Rect = image.Rect(r.Min.X, y, r.Max.X, min(y+rows, r.Max.Y))
			p.paint(strip)
			if err := device.Draw(strip.Rect, strip, strip.Rect.Min); err != nil {
				return err
			}
		}
	}
	return nil
}

// paint fills a canvas with the part of the picture that lies within its bounds.
func (p *picture) paint(canvas *image.RGBA) {
	b, r := &p.brush, canvas.Rect
	defer func() { b.canvas = nil }() // or it would keep a screenshot's alive
	b.canvas, b.clip = canvas, r
	b.clear(p.layout.background)
	b.clip = r.Intersect(p.avatar.bounds)
	if !b.clip.Empty() {
		p.avatar.paint(b)
	}
	for _, m := range p.layout.marks {
		b.clip = r.Intersect(m.reach())
		if b.clip.Empty() {
			continue
		}
		x, y, size := float64(m.box.Min.X), float64(m.box.Min.Y), float64(m.size)
		switch {
		case m.image != nil:
			draw.Draw(canvas, b.clip, m.image, b.clip.Min.Sub(m.box.Min), draw.Src)
		case m.text != "":
			b.text(&p.typeface, m)
		case m.symbol > iconAlert:
			b.place(x+size*digitPen, y+size*digitPen, size)
			b.digit(m.symbol, m.colour)
		case m.symbol != 0:
			b.place(x, y, size)
			b.icon(m.symbol, m.colour)
		default:
			b.pill(m.box, size, m.colour)
		}
	}
}
