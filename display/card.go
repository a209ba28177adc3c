package display

import (
	"image"
	"image/color"
	"slices"
	"strings"
	"time"
)

// MaxCardText is how many characters a card shows.
const MaxCardText = 4000

// A Card is words and a picture that fill the screen in CardMode. Any part may
// be left out. It must not change once it has been shown.
type Card struct {
	Title string
	Text  string // Markdown that keeps its line breaks, of up to MaxCardText characters
	Image image.Image
	// Choices are buttons at its foot: see [Screen.ChoiceAt] and [MaxChoices].
	Choices []string
}

// Shrink returns a copy of img that is no larger than a screen of this size can use.
func Shrink(img image.Image, screen image.Point) image.Image {
	size := img.Bounds().Size()
	return resample(img, fitted(size, image.Pt(min(size.X, screen.X), min(size.Y, screen.Y))))
}

// fitted is the largest size of the same shape that fits the box.
func fitted(size, box image.Point) image.Point {
	if size.X*box.Y > size.Y*box.X {
		return image.Pt(max(1, box.X), max(1, size.Y*box.X/size.X))
	}
	return image.Pt(max(1, size.X*box.Y/size.Y), max(1, box.Y))
}

// resample averages where it shrinks and repeats where it grows, which keeps a
// QR code sharp. What is transparent becomes white.
func resample(img image.Image, size image.Point) *image.RGBA {
	at := func(x, y int) color.RGBA64 { return color.RGBA64Model.Convert(img.At(x, y)).(color.RGBA64) }
	if direct, ok := img.(image.RGBA64Image); ok {
		at = direct.RGBA64At
	}
	from, out := img.Bounds(), image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		top := y * from.Dy() / size.Y
		for x := range size.X {
			left := x * from.Dx() / size.X
			var r, g, b, n uint64
			for v := top; v < max(top+1, (y+1)*from.Dy()/size.Y); v++ {
				for u := left; u < max(left+1, (x+1)*from.Dx()/size.X); u++ {
					c := at(from.Min.X+u, from.Min.Y+v)
					white := uint64(0xffff - c.A)
					r, g, b, n = r+uint64(c.R)+white, g+uint64(c.G)+white, b+uint64(c.B)+white, n+1
				}
			}
			out.SetRGBA(x, y, color.RGBA{uint8(r / n >> 8), uint8(g / n >> 8), uint8(b / n >> 8), 0xff})
		}
	}
	return out
}

// A sheet is what is kept of a card from one frame to the next.
type sheet struct {
	blocks []block
	box    image.Point // that the page was set for
	page   *page
	image  *image.RGBA
	scroll scroll
}

func newSheet(c *Card, now time.Time) *sheet {
	return &sheet{blocks: parseMarkdown(c.Text), scroll: scroll{reading: c.ReadingTime(), began: now}}
}

func (l *layout) card(c *Card, s *sheet) {
	box := l.stage.Inset(l.em).Add(l.wander(l.em/3, l.em/3))
	box = l.choices(c.Choices, box)
	if c.Image != nil && !c.Image.Bounds().Empty() {
		box = l.cardImage(c, s, box)
	}
	if s.page == nil || s.box != box.Size() {
		s.box, s.page = box.Size(), l.cardPage(c.Title, s.blocks, box.Size())
	}
	s.scroll.height, s.scroll.view = s.page.height, box.Dy()
	corner, window := box.Min.Add(image.Pt(0, (box.Dy()-s.page.height)/2)), image.Rectangle{}
	if hidden := s.page.height - box.Dy(); hidden > 0 {
		offset := min(s.scroll.offset, hidden)
		corner.Y = box.Min.Y - offset
		window = image.Rect(box.Min.X-l.em/2, box.Min.Y, box.Max.X+l.em/4, box.Max.Y)
		l.scrollBar(box, offset, s.page.height)
	}
	for _, m := range s.page.marks {
		m.box, m.window = m.box.Add(corner), window
		if !m.reach().Empty() {
			l.marks = append(l.marks, m)
		}
	}
}

func (l *layout) scrollBar(box image.Rectangle, offset, height int) {
	track := image.Rect(box.Max.X+l.em/3, box.Min.Y, box.Max.X+l.em*3/5, box.Max.Y)
	thumb, length := track, max(l.em, box.Dy()*box.Dy()/height)
	thumb.Min.Y += (box.Dy() - length) * offset / (height - box.Dy())
	thumb.Max.Y = thumb.Min.Y + length
	l.pill(track, l.em, night.mix(haze, 0.18))
	l.pill(thumb, l.em, haze)
}

// cardPage sets the words as large as fits the box. Where that would be too small to read across a room, the page is taller.
func (l *layout) cardPage(title string, blocks []block, box image.Point) *page {
	t, titleBox := l.typeface, box
	if len(blocks) > 0 {
		titleBox.Y /= 3
	}
	lines, titleSize := t.fit(title, l.em*5/2, titleBox)
	head, size, least := len(lines)*lineHeight(titleSize), l.em*2, max(15, l.em*11/10)
	if len(lines) > 0 && len(blocks) > 0 {
		head, size = head+l.em*2/3, max(least, min(size, titleSize*3/4))
	}
	var letters []rune
	for _, b := range blocks {
		letters = append(letters, b.text.text...)
		for _, cell := range slices.Concat(b.rows...) {
			letters = append(letters, cell.text...)
		}
	}
	t.fonts.find(letters) // in one search

	body := t.setPage(blocks, size, box.X, atStart)
	for size > least && (head+body.height > box.Y || body.cramped) {
		size = max(size*7/8, least)
		body = t.setPage(blocks, size, box.X, atStart)
	}
	align := atStart // a list reads best against a straight edge
	if len(blocks) == 1 && blocks[0].kind == prose && head+body.height <= box.Y {
		align = inMiddle
	}
	if body.widest > 0 && body.widest < box.X {
		if narrow := t.setPage(blocks, size, body.widest, align); narrow.height == body.height {
			body = narrow
		}
	} else if align != atStart {
		body = t.setPage(blocks, size, box.X, align)
	}
	for i := range body.marks {
		body.marks[i].box = body.marks[i].box.Add(image.Pt((box.X-body.width)/2, head))
	}
	top := layout{typeface: t}
	top.centre(lines, box.X/2, 0, titleSize, amber)
	body.marks, body.height = append(top.marks, body.marks...), head+body.height
	return body
}

// cardImage puts the picture beside or above the words, and returns what is left for them.
func (l *layout) cardImage(c *Card, s *sheet, box image.Rectangle) image.Rectangle {
	frame, shape := box, c.Image.Bounds().Size()
	switch {
	case strings.TrimSpace(c.Title+c.Text) == "":
	case box.Dx() > box.Dy():
		frame.Max.X = box.Min.X + fitted(shape, image.Pt(box.Dx()*9/20, box.Dy())).X
		box.Min.X = frame.Max.X + l.em
	default:
		frame.Max.Y = box.Min.Y + fitted(shape, image.Pt(box.Dx(), box.Dy()/2)).Y
		box.Min.Y = frame.Max.Y + l.em
	}
	size := fitted(shape, frame.Size())
	corner := frame.Min.Add(frame.Size().Sub(size).Div(2))
	if s.image == nil || s.image.Rect.Size() != size {
		s.image = resample(c.Image, size)
	}
	l.marks = append(l.marks, mark{box: image.Rectangle{corner, corner.Add(size)}, image: s.image})
	return box
}
