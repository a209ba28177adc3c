package display

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"time"
)

// A Timer is a countdown, or without a Length an alarm.
type Timer struct {
	Name, Note      string
	Length          time.Duration
	Ends            time.Time // by the system's clock, which may be its monotonic one
	Due             time.Time // as the room's clock will show it; zero if unknown
	Ringing, Missed bool
}

// Timers are those that a Scene shows. Unlike a slice, they can be compared.
type Timers struct {
	first [3]Timer
	count int
}

// TimersOf takes them in order of importance. Three are shown, and the rest counted.
func TimersOf(all ...Timer) Timers {
	t := Timers{count: len(all)}
	copy(t.first[:], all)
	return t
}

func (t *Timers) list() []Timer { return t.first[:min(t.count, len(t.first))] }

// countdowns gives each timer's seconds left, rounded up, and the time until the first of those changes.
func (t *Timers) countdowns(now time.Time) (seconds [3]int, next time.Duration) {
	next = time.Hour
	for i, timer := range t.list() {
		if left := timer.Ends.Sub(now); left > 0 && timer.Length > 0 && !timer.Missed {
			seconds[i] = int((left + time.Second - 1) / time.Second)
			next = min(next, (left-1)%time.Second+1)
		}
	}
	return seconds, next
}

func (t Timer) title() string {
	if t.Length == 0 {
		return capitalised(cmp.Or(t.Name, "alarm"))
	}
	return capitalised(cmp.Or(t.Name, "timer"))
}

// dueWords names the day too, unless that is plain from now.
func (t Timer) dueWords(s Scene, now time.Time) string {
	layout := "15:04"
	if s.Hour12 {
		layout = "3:04 PM"
	}
	switch {
	case t.Due.IsZero():
		return ""
	case s.TimeKnown && t.Due.Sub(now).Abs() > 24*time.Hour:
		layout = "Mon " + layout
	}
	return t.Due.Format(layout)
}

func countdownWords(seconds int) string {
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// A tile is one thing in the strip.
type tile struct {
	label, value string
	colour       rgb
	left         float64 // the share of a countdown, or 0
}

func tilesFor(c content) (tiles []tile) {
	timers := c.scene.Timers
	for i, t := range timers.list() {
		one := tile{label: t.title(), value: t.dueWords(c.scene, c.minute), colour: sky}
		switch {
		case t.Missed:
			one.label, one.value, one.colour = "Missed: "+one.label, cmp.Or(one.value, "–"), coral
		case t.Length > 0:
			one.value, one.colour = countdownWords(c.countdowns[i]), amber
			one.left = min(1, float64(c.countdowns[i])/t.Length.Seconds())
		}
		if c.scene.Asleep && !t.Missed {
			one.colour = night.mix(amber, 0.62)
		}
		tiles = append(tiles, one)
	}
	if more := timers.count - len(tiles); more > 0 {
		tiles = append(tiles, tile{label: "More", value: fmt.Sprint("+", more), colour: haze})
	}
	return tiles
}

// strip takes the bottom of the stage for the timers, the first note on one, and what is playing.
func (l *layout) strip(c content) {
	s, em := c.scene, l.em
	if s.Timers.count == 0 && s.Playing == "" || s.Mode == TimerMode {
		return
	}
	l.stage.Max.Y -= em / 2
	if s.Playing != "" {
		l.stripLine(iconSpeaker, s.Playing, mint.mix(haze, 0.5))
	}
	timers := s.Timers.list()
	if i := slices.IndexFunc(timers, func(t Timer) bool { return t.Note != "" }); i >= 0 {
		l.stripLine(iconAlert, timers[i].title()+": "+timers[i].Note, coral)
	}
	tiles := tilesFor(c)
	if len(tiles) == 0 {
		return
	}
	size := em * 5 / 2
	if s.Mode == CardMode {
		size = em * 3 / 2
	}
	gap, shift := em/2, l.wander(em/2, em/4)
	width := min(11*em, (l.screen.Dx()-2*em+gap)/len(tiles)-gap)
	height := lineHeight(em) + lineHeight(size) + em*3/4
	x, y := (l.screen.Dx()+gap-len(tiles)*(width+gap))/2+shift.X, l.stage.Max.Y-height+shift.Y
	for i, t := range tiles {
		l.tile(t, image.Rect(0, 0, width, height).Add(image.Pt(x+i*(width+gap), y)), size)
	}
	l.stage.Max.Y -= height + gap
}

func (l *layout) stripLine(icon symbol, text string, colour rgb) {
	em, height := l.em, lineHeight(l.em)
	l.stage.Max.Y -= height + em/2
	line, size := l.oneLine(text, em, l.screen.Dx()-4*em)
	shift := l.wander(em/2, em/4)
	x, y := (l.screen.Dx()-l.typeface.width(line, size)-em*3/2)/2+shift.X, l.stage.Max.Y+em/4+shift.Y
	l.pill(image.Rect(x-em/2, y, x+2*em+l.typeface.width(line, size), y+height), height, night) // it may lie over a photo
	l.icon(icon, x, y+(height-em)/2, em, colour)
	l.text(line, x+em*3/2, y+(height-lineHeight(size))/2, size, colour)
}

// oneLine shrinks the text, and then cuts it, to fit the width.
func (l *layout) oneLine(text string, size, width int) (string, int) {
	size = max(minTextSize, size*3/4, min(size, size*width/max(1, l.typeface.width(text, size))))
	for letters, wide := []rune(text), l.typeface.width(text, size); wide > width && len(letters) > 0; {
		letters = letters[:len(letters)*width/wide]
		text = string(letters) + "…"
		wide = l.typeface.width(text, size)
	}
	lines, size := l.typeface.fit(text, size, image.Pt(width, lineHeight(size)))
	if len(lines) == 0 {
		return "", size
	}
	return lines[0], size
}

func (l *layout) tile(t tile, box image.Rectangle, size int) {
	em, middle := l.em, (box.Min.X+box.Max.X)/2
	inner := box.Dx() - em
	l.pill(box, em*3/4, night.mix(t.colour, 0.14))
	label, labelSize := l.oneLine(t.label, em, inner)
	l.centre([]string{label}, middle, box.Min.Y+em/4, labelSize, t.colour)
	fitted := max(minTextSize, min(size, size*inner/(l.typeface.width(t.value, size)+em/4)))
	l.centre([]string{t.value}, middle, box.Min.Y+lineHeight(em)+(lineHeight(size)-lineHeight(fitted))/2, fitted, t.colour.mix(paper, 0.6))

	bar := image.Rect(box.Min.X+em*3/4, box.Max.Y-em*6/10, box.Max.X-em*3/4, box.Max.Y-em*4/10)
	if t.left > 0 {
		l.pill(bar, em, night.mix(t.colour, 0.3))
		bar.Max.X = bar.Min.X + max(bar.Dy(), int(float64(bar.Dx())*t.left))
		l.pill(bar, em, t.colour)
	}
}

// ringing fills the stage with the timers that ring.
func (l *layout) ringing(c content) {
	s, em := c.scene, l.em
	var titles, headline, note string
	for _, t := range s.Timers.list() {
		switch {
		case !t.Ringing:
			continue
		case titles != "":
			titles += " · "
		}
		titles += t.title()
		if t.Length == 0 || t.Note != "" {
			headline = cmp.Or(headline, t.dueWords(s, c.minute))
		}
		note = cmp.Or(note, t.Note)
	}
	box := l.stage.Inset(em)
	middle, part := l.screen.Dx()/2, box.Dy()/10
	l.pill(box, 2*em, night.mix(amber, 0.2))
	line := func(text string, tenth, size int, colour rgb) {
		text, size = l.oneLine(text, size, box.Dx()-2*em)
		l.centre([]string{text}, middle, box.Min.Y+tenth*part-lineHeight(size)/2, size, colour)
	}
	line(titles, 2, min(3*em, 2*part), amber)
	line(cmp.Or(headline, "Time’s up"), 5, min(5*em, 3*part), paper)
	if note != "" {
		line(note, 8, em*5/4, coral)
	}
	advice := "Say “stop”, or press or tap to end it"
	if s.MicMuted {
		advice = "Press or tap to end it"
	}
	line(advice, 9, em, haze.mix(paper, 0.5))
}
