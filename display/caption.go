package display

import (
	"image"
	"unicode"
	"unicode/utf8"
)

// footer puts one thing under the clock or the avatar: the captions, or else the notice, or else the wake word.
func (l *layout) footer(s Scene) {
	idle := s.Mode == Clock || s.Mode == Avatar
	switch {
	case idle && s.Heard+s.Said != "":
		l.captions(s.Heard, s.Said)
	case idle && s.Notice == "" && s.WakeWord != "":
		l.wakeWord(s.WakeWord, !s.Listening)
	default:
		l.notice(s.Notice)
	}
}

// captions always take the same room, so that nothing jumps from one sentence to the next.
func (l *layout) captions(heard, said string) {
	heardSize, saidSize := l.em*5/4, l.em*3/2
	width, heardHeight, saidHeight := l.screen.Dx()-3*l.em, lineHeight(heardSize), 2*lineHeight(saidSize)
	bottom := l.stage.Max.Y
	top := bottom - l.em*3/4 - saidHeight - heardHeight
	l.stage.Max.Y = top - l.em/2
	l.private = image.Rect(0, top-l.em/4, l.screen.Dx(), bottom)

	if heard != "" {
		box := image.Pt(width, heardHeight)
		if said == "" {
			box.Y += saidHeight
		}
		lines, size := l.typeface.fit("“"+capitalised(heard)+"”", heardSize, box)
		l.centre(lines, l.screen.Dx()/2, top, size, aqua.mix(haze, 0.5))
	}
	lines, size := l.typeface.fit(said, saidSize, image.Pt(width, saidHeight))
	l.centre(lines, l.screen.Dx()/2, top+heardHeight+l.em/4, size, paper)
}

// wakeWord keeps its room while it is hidden, so that nothing jumps when listening begins.
func (l *layout) wakeWord(name string, shown bool) {
	height, shift := lineHeight(l.em*11/10), l.wander(2*l.em, l.em/3)
	top := l.stage.Max.Y - l.em - height
	l.stage.Max.Y = top - l.em/2
	if shown {
		lines, size := l.typeface.fit("Say “"+name+"”", l.em*11/10, image.Pt(l.screen.Dx()-5*l.em, height))
		l.centre(lines, l.screen.Dx()/2+shift.X, top+shift.Y, size, night.mix(haze, 0.75))
	}
}

func capitalised(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToTitle(first)) + text[size:]
}

// hideCaptions blanks them in a screenshot. Otherwise a caller who may only look could follow a conversation.
func (p *picture) hideCaptions(shot *image.RGBA) {
	(&brush{canvas: shot, clip: p.layout.private}).clear(p.layout.background)
}
