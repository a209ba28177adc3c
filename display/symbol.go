package display

// symbol is a clock digit, ':', '-', or one of the icons.
type symbol rune

const (
	iconMicMuted symbol = iota + 1
	iconMic
	iconSpeaker
	iconSpeakerMuted
	iconCamera
	iconOffline
	iconUnpaired
	iconAlert
)

// A digit is 1 high and digitWidth wide, along the middle of the pen.
const digitWidth, digitPen = 0.56, 0.095

func (b *brush) digit(s symbol, c rgb) {
	switch s {
	case '0':
		b.arc(.28, .34, .285, .34, 180, 360).arc(.28, .66, .285, .34, 0, 180).line(-.005, .34)
	case '1':
		b.line(.1, .17, .35, 0, .35, 1)
	case '2':
		b.arc(.28, .26, .26, .26, 190, 398).line(.02, 1, .55, 1)
	case '3':
		b.arc(.27, .235, .245, .235, 200, 450).line(.22, .47).arc(.27, .735, .28, .265, 270, 520)
	case '4':
		b.line(.43, 1, .43, 0, -.02, .73, .58, .73)
	case '5':
		b.line(.5, 0, .1, 0).arc(.26, .69, .3, .31, 227, 510)
	case '6':
		b.line(.37, 0).arc(.28, .71, .285, .29, 210, -150)
	case '7':
		b.line(0, 0, .56, 0, .17, 1)
	case '8':
		b.arc(.28, .23, .235, .23, 90, 450).arc(.28, .73, .28, .27, 270, 630)
	case '9':
		b.line(.19, 1).arc(.28, .29, .285, .29, 30, -330)
	case '-':
		b.line(.08, .5, .48, .5)
	case ':':
		b.ellipse(digitWidth/2, .3, .066, .066, c, 1)
		b.ellipse(digitWidth/2, .7, .066, .066, c, 1)
	}
	b.stroke(digitPen, c, 1)
}

// icon paints within the unit square.
func (b *brush) icon(s symbol, c rgb) {
	const pen = 0.085
	switch s {
	case iconMic, iconMicMuted:
		b.line(.5, .22, .5, .47).stroke(.3, c, 1)
		b.arc(.5, .47, .3, .3, 0, 180).stroke(pen, c, 1)
		b.line(.5, .78, .5, .93).stroke(pen, c, 1)
		if s == iconMicMuted {
			b.line(.1, .1, .9, .9)
		}
	case iconSpeaker, iconSpeakerMuted:
		b.line(.06, .37, .23, .37, .47, .16, .47, .84, .23, .63, .06, .63, .06, .37).stroke(pen, c, 1)
		if s == iconSpeaker {
			b.arc(.5, .5, .2, .2, -45, 45).stroke(pen, c, 1)
			b.arc(.5, .5, .41, .41, -48, 48)
		} else {
			b.line(.67, .37, .93, .63).stroke(pen, c, 1)
			b.line(.93, .37, .67, .63)
		}
	case iconCamera:
		b.line(.06, .26, .66, .26, .66, .74, .06, .74, .06, .26).stroke(pen, c, 1)
		b.line(.68, .5, .94, .31, .94, .69, .68, .5)
	case iconOffline:
		b.arc(.5, .84, .62, .62, 225, 315).stroke(pen, c, 1)
		b.arc(.5, .84, .36, .36, 225, 315).stroke(pen, c, 1)
		b.ellipse(.5, .79, .08, .08, c, 1)
		b.line(.14, .1, .86, .88)
	case iconUnpaired:
		b.line(.38, .28).arc(.27, .5, .22, .22, 270, 90).line(.38, .72).stroke(pen, c, 1)
		b.line(.62, .28).arc(.73, .5, .22, .22, 270, 450).line(.62, .72)
	case iconAlert:
		b.line(.5, .08, .95, .88, .05, .88, .5, .08).stroke(.07, c, 1)
		b.ellipse(.5, .74, .05, .05, c, 1)
		b.line(.5, .39, .5, .59)
	}
	b.stroke(pen, c, 1)
}
