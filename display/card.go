package display

import (
	"image"
	"image/color"
	"strings"
)

// A Card is words and a picture that fill the screen in CardMode. Any part may
// be left out. It must not change once it has been shown.
type Card struct {
	Title string
	Text  string // keeps its line breaks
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

func (l *layout) card(c *Card) {
	box := l.stage.Inset(l.em).Add(l.wander(l.em/3, l.em/3))
	box = l.choices(c.Choices, box)
	if c.Image != nil && !c.Image.Bounds().Empty() {
		box = l.cardImage(c, box)
	}
	text := strings.TrimSpace(c.Text)
	titleBox := box.Size()
	if text != "" {
		titleBox.Y /= 3
	}
	title, titleSize := l.typeface.fit(c.Title, l.em*5/2, titleBox)
	head, largest := len(title)*lineHeight(titleSize), l.em*2
	if len(title) > 0 && text != "" {
		head, largest = head+l.em*2/3, min(largest, titleSize*3/4)
	}
	lines, size := l.typeface.fitParagraphs(strings.Split(text, "\n"), largest, image.Pt(box.Dx(), box.Dy()-head))
	middle, y := (box.Min.X+box.Max.X)/2, box.Min.Y+(box.Dy()-head-len(lines)*lineHeight(size))/2
	l.centre(title, middle, y, titleSize, amber)
	if !strings.Contains(text, "\n") || startsRightToLeft(text) {
		l.centre(lines, middle, y+head, size, paper)
		return
	}
	widest := 0 // a list reads best against a straight edge
	for _, line := range lines {
		widest = max(widest, l.typeface.width(line, size))
	}
	for i, line := range lines {
		l.text(line, middle-widest/2, y+head+i*lineHeight(size), size, paper)
	}
}

// cardImage puts the picture beside or above the words, and returns what is left for them.
func (l *layout) cardImage(c *Card, box image.Rectangle) image.Rectangle {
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
	l.marks = append(l.marks, mark{box: image.Rectangle{corner, corner.Add(size)}, image: resample(c.Image, size)})
	return box
}
