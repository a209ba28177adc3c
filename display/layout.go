package display

import (
	"fmt"
	"image"
	"math"
	"time"
)

const (
	night rgb = 0x080c19
	paper rgb = 0xf6efe9
	haze  rgb = 0xa3a8d1
	amber rgb = 0xffc56e
	coral rgb = 0xff8f8f
	mint  rgb = 0x7fe8c0
	sky   rgb = 0x94c4ff
	aqua  rgb = 0x4fe3ff
	alarm rgb = 0x9c1421
)

// mark is a line of text, a symbol, an image, or else a rounded box. Equal marks paint
// equal pixels, which is how damage is found.
type mark struct {
	box    image.Rectangle
	colour rgb
	size   int // of the text or symbol, or the box's corner radius
	text   string
	symbol symbol
	image  image.Image // a pointer
	look   style
	window image.Rectangle // cuts it off, unless empty
}

// reach is every pixel that the mark may paint. Accents and slanted letters stand out of their line's box.
func (m mark) reach() image.Rectangle {
	r := m.box.Inset(-2)
	if m.text != "" {
		r = r.Inset(-m.size / 3)
	}
	if !m.window.Empty() {
		r = r.Intersect(m.window)
	}
	return r
}

// layout is everything on the screen but the avatar.
type layout struct {
	background rgb
	marks      []mark
	stage      image.Rectangle   // what the badges and the footer leave free
	private    image.Rectangle   // where the captions are
	buttons    []image.Rectangle // a card's choices

	typeface *typeface
	screen   image.Rectangle
	em       int   // the size of a badge's text
	drift    point // from -1 to 1; moves every minute, against burn-in
}

func layOut(c content, screen image.Rectangle, t *typeface) layout {
	s := c.scene
	if s.light() == 0 {
		return layout{}
	}
	minutes := float64(c.minute.Unix() / 60)
	l := layout{
		background: night, stage: screen, typeface: t, screen: screen,
		em:    max(12, min(screen.Dx(), screen.Dy())/24),
		drift: point{math.Sin(minutes * 0.21), math.Sin(minutes * 0.13)},
	}
	if s.Alert != "" {
		l.background = alarm
		l.badges(s)
		l.alert(s.Alert)
		return l
	}
	photo := backdrop(s, screen.Size())
	if photo != nil {
		l.photo(photo)
	}
	l.badges(s)
	if s.Mode == Blank {
		return l
	}
	l.strip(c)
	l.footer(s)
	if s.Mode == TimerMode {
		l.ringing(c)
	}
	if photo != nil {
		l.overPhoto(s, c.minute)
	} else if s.Mode == Clock {
		l.clock(s, c.minute)
	}
	if s.Mode == CardMode && photo == nil {
		l.card(s.Card, c.sheet)
	}
	if s.Mode == CodeMode {
		l.code(s.Code)
	}
	if c.tone != noTone {
		l.pill(image.Rect(-4*l.em, -l.em/2, 4*l.em, -l.em/5).Add(image.Pt(screen.Dx()/2, screen.Dy())), l.em, c.tone.colour())
	}
	if !c.volume.until.IsZero() {
		l.volume(c.volume)
	}
	return l
}

func (l *layout) pill(box image.Rectangle, corner int, c rgb) {
	l.marks = append(l.marks, mark{box: box, colour: c, size: corner})
}

func (l *layout) icon(s symbol, x, y, size int, c rgb) {
	l.marks = append(l.marks, mark{box: image.Rect(x, y, x+size, y+size), colour: c, size: size, symbol: s})
}

func (l *layout) text(text string, x, y, size int, c rgb) {
	box := image.Rect(x, y, x+l.typeface.width(text, size), y+lineHeight(size))
	l.marks = append(l.marks, mark{box: box, colour: c, size: size, text: text})
}

// centre sets lines about x, downwards from y.
func (l *layout) centre(lines []string, x, y, size int, c rgb) {
	for i, line := range lines {
		l.text(line, x-l.typeface.width(line, size)/2, y+i*lineHeight(size), size, c)
	}
}

// wander is the drift, in pixels, of something that may move by dx and dy.
func (l *layout) wander(dx, dy int) image.Point {
	return image.Pt(int(l.drift.x*float64(max(dx, 0))), int(l.drift.y*float64(max(dy, 0))))
}

type badge struct {
	icon   symbol
	words  string
	colour rgb
}

func badgesFor(s Scene) (list []badge) {
	add := func(on bool, b badge) {
		if on {
			list = append(list, b)
		}
	}
	add(s.Listening, badge{iconMic, "Listening", aqua})
	add(s.MicMuted, badge{iconMicMuted, "Microphone muted", coral})
	add(s.SpeakerMuted, badge{iconSpeakerMuted, "Speaker muted", haze})
	add(s.CameraInUse, badge{iconCamera, "Camera in use", mint})
	add(s.Link == Unpaired, badge{iconUnpaired, "Not paired yet", sky})
	add(s.Link == Offline, badge{iconOffline, "Hub offline", amber})
	return list
}

// badges fills centred rows from the top.
func (l *layout) badges(s Scene) {
	em, gap, height := l.em, l.em/2, l.em*19/10
	width := func(b badge) int { return l.typeface.width(b.words, em) + em*31/10 }
	shift := l.wander(em/2, em/3)
	for list := badgesFor(s); len(list) > 0; {
		n, total := 1, width(list[0])
		for ; n < len(list) && total+gap+width(list[n]) <= l.screen.Dx()-em*3/2; n++ {
			total += gap + width(list[n])
		}
		x, y := (l.screen.Dx()-total)/2+shift.X, l.stage.Min.Y+gap+shift.Y
		for _, b := range list[:n] {
			l.pill(image.Rect(x, y, x+width(b), y+height), height, night.mix(b.colour, 0.16))
			l.icon(b.icon, x+em*7/10, y+(height-em*6/5)/2, em*6/5, b.colour)
			l.text(b.words, x+em*23/10, y+(height-lineHeight(em))/2, em, b.colour.mix(paper, 0.4))
			x += width(b) + gap
		}
		l.stage.Min.Y += gap + height
		list = list[n:]
	}
	if l.stage.Min.Y > 0 {
		l.stage.Min.Y += gap
	}
}

func (l *layout) notice(text string) {
	lines, size := l.typeface.fit(text, l.em*11/10, image.Pt(l.screen.Dx()-3*l.em, l.stage.Dy()*2/5))
	if len(lines) == 0 {
		return
	}
	top, shift := l.stage.Max.Y-l.em-len(lines)*lineHeight(size), l.wander(l.em/2, l.em/3)
	l.centre(lines, l.screen.Dx()/2+shift.X, top+shift.Y, size, haze.mix(paper, 0.6))
	l.stage.Max.Y = top - l.em/2
}

func (l *layout) alert(text string) {
	box := l.stage.Inset(l.em)
	icon := min(box.Dx(), box.Dy()) / 4
	lines, size := l.typeface.fit(text, l.em*3, image.Pt(box.Dx(), box.Dy()-icon*5/4))
	shift := l.wander(l.em/2, l.em/3)
	x, y := l.screen.Dx()/2+shift.X, box.Min.Y+(box.Dy()-icon*5/4-len(lines)*lineHeight(size))/2+shift.Y
	l.icon(iconAlert, x-icon/2, y, icon, 0xffffff)
	l.centre(lines, x, y+icon*5/4, size, 0xffffff)
}

// clockWords gives the digits, AM or PM if wanted, and the line beneath.
func clockWords(s Scene, t time.Time) (digits, half, date string) {
	switch {
	case !s.TimeKnown:
		return "--:--", "", "Waiting for the time"
	case s.Hour12:
		return t.Format("3:04"), t.Format("PM"), t.Format("Monday, January 2")
	}
	return t.Format("15:04"), "", t.Format("Monday 2 January")
}

func (l *layout) clock(s Scene, t time.Time) {
	digits, half, date := clockWords(s, t)
	bright, soft := paper, haze
	if s.Asleep {
		bright, soft = night.mix(amber, 0.62), night.mix(amber, 0.5)
	}
	tall := min(l.stage.Dx()*22/100, l.stage.Dy()*38/100)
	if s.Hour12 {
		tall = min(tall, l.stage.Dx()*20/100)
	}
	step, colon, pad := tall*78/100, tall*36/100, int(float64(tall)*digitPen)
	dateSize, halfSize := max(minTextSize+1, tall*21/100), max(minTextSize, tall/5)
	room, roomSize := l.typeface.fit(s.Room, tall*14/100, image.Pt(3*step+colon, lineHeight(max(minTextSize, tall*14/100))))
	digitsWidth := (len(digits)-1)*step + colon
	width, height := digitsWidth, tall*5/4+lineHeight(dateSize)+len(room)*(lineHeight(roomSize)+tall/20)
	if half != "" {
		width += l.typeface.width(half, halfSize)
	}
	widest := max(width, l.typeface.width(date, dateSize))
	shift := l.wander(min((l.stage.Dx()-widest)/2-l.em, tall/3), min((l.stage.Dy()-height)/2-l.em, tall/5))
	middle, y := l.stage.Dx()/2+shift.X, l.stage.Min.Y+(l.stage.Dy()-height)/2+shift.Y

	x, inked := middle-width/2, int(float64(tall)*digitWidth)
	for _, r := range digits {
		advance, colour := step, bright
		if r == ':' {
			advance, colour = colon, soft
		}
		left := x + (advance-inked)/2
		box := image.Rect(left, y, left+inked, y+tall).Inset(-pad)
		l.marks = append(l.marks, mark{box: box, colour: colour, size: tall, symbol: symbol(r)})
		x += advance
	}
	if half != "" {
		l.text(half, x, y+tall-halfSize*4/5, halfSize, soft)
	}
	y += tall * 5 / 4
	l.centre([]string{date}, middle, y, dateSize, soft)
	l.centre(room, middle, y+lineHeight(dateSize)+tall/20, roomSize, night.mix(soft, 0.75))
}

func (l *layout) volume(v volume) {
	em, words, icon, colour := l.em, fmt.Sprintf("Speaker volume %d%%", v.percent), iconSpeaker, sky
	if v.muted {
		words, icon, colour = "Speaker muted", iconSpeakerMuted, night.mix(haze, 0.7)
	}
	card := image.Rect(-8*em, -5*em, 8*em, -em).Add(image.Pt(l.screen.Dx()/2, l.screen.Dy()))
	track := image.Rect(4*em, em*26/10, 15*em, em*31/10).Add(card.Min)
	l.pill(card, em*6/5, night.mix(haze, 0.18))
	l.icon(icon, card.Min.X+em, card.Min.Y+em, 2*em, paper)
	l.text(words, track.Min.X, card.Min.Y+em*7/10, em, paper)
	l.pill(track, em, night.mix(haze, 0.35))
	track.Max.X = track.Min.X + track.Dx()*v.percent/100
	if !track.Empty() {
		l.pill(track, em, colour)
	}
}
