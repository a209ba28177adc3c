package display

import (
	"image"
	"math"
	"math/rand/v2"
	"time"
)

type tone int32

const (
	noTone tone = iota
	ackTone
	errorTone
	attentionTone
)

const reactionTime = 1800 * time.Millisecond

func toneNamed(name string) tone {
	return map[string]tone{"ack": ackTone, "error": errorTone, "attention": attentionTone}[name]
}

func (t tone) colour() rgb { return [...]rgb{haze, mint, coral, amber}[t] }

// cue is the latest tone, and when it sounded.
type cue struct {
	tone  tone
	start time.Time
}

// pose is the avatar at one instant. Lengths are in body radii, and amounts
// run from 0 to 1.
type pose struct {
	home   point   // in pixels
	radius float64 // in pixels
	age    float64 // in seconds

	shift   point   // of the body from home
	stretch float64 // taller and thinner above 0
	tilt    float64 // of the face, as a slope
	gaze    point
	breath  float64 // -1 to 1
	lids    float64 // 1 is open

	sleep, joy, worry, surprise float64

	listen float64
	voice  float64 // how far speech opens the mouth
}

// life decides what the avatar does: it breathes, blinks, glances, sleeps and reacts.
type life struct {
	born, last time.Time
	random     *rand.Rand
	eased      pose // the parts that follow a target

	blinkAt, glanceAt float64
	target            point
}

func newLife(now time.Time) life {
	return life{born: now, random: rand.New(rand.NewPCG(uint64(now.UnixNano()), 0)), blinkAt: 1.5, glanceAt: 2.5}
}

func (l *life) pose(now time.Time, scene Scene, said *speech, c cue, stage image.Rectangle) pose {
	age, elapsed, since := now.Sub(l.born).Seconds(), max(0, now.Sub(l.last).Seconds()), now.Sub(c.start).Seconds()
	l.last = now
	// After a gap, as on the first frame, everything is at its target at once.
	ease := func(v *float64, target, seconds float64) { *v = lerp(target, *v, math.Exp(-elapsed/seconds)) }
	acting := c.tone
	if since > reactionTime.Seconds()-0.3 {
		acting = noTone
	}
	loudness, speaking := said.at(now)
	asleep := scene.Asleep && !scene.Listening && !speaking
	l.glance(age)
	look := l.target
	if asleep || scene.Listening || acting != noTone {
		look = point{}
	}

	e := &l.eased
	radius := min(float64(stage.Dx())/(2*reachX), float64(stage.Dy())/(2*reachY))
	spare := min(float64(stage.Dx())/2-radius*reachX, radius/4) // it wanders, against burn-in
	ease(&e.radius, radius, 0.12)
	ease(&e.home.x, float64(stage.Min.X+stage.Max.X)/2+spare*math.Sin(age/47), 0.12)
	ease(&e.home.y, float64(stage.Min.Y+stage.Max.Y)/2, 0.12)
	ease(&e.gaze.x, look.x, 0.09)
	ease(&e.gaze.y, look.y, 0.09)
	ease(&e.tilt, look.x*0.07+0.08*e.listen, 0.4)
	ease(&e.listen, amount(scene.Listening), 0.12)
	ease(&e.voice, loudness, 0.025)
	ease(&e.joy, amount(acting == ackTone), 0.09)
	ease(&e.worry, amount(acting == errorTone), 0.11)
	ease(&e.surprise, amount(acting == attentionTone), 0.09)
	if asleep && acting == noTone {
		ease(&e.sleep, 1, 0.45)
	} else {
		ease(&e.sleep, 0, 0.15)
	}

	p := *e
	p.age = age
	p.breath = lerp(math.Sin(age*2*math.Pi/4.6), math.Sin(age*2*math.Pi/7), p.sleep)
	p.lids = l.blink(age) * (1 - p.sleep) * (1 - p.joy)
	p.stretch = 0.016*p.breath - 0.05*p.sleep - 0.03*p.worry + 0.04*p.surprise + 0.02*p.voice
	p.shift = point{p.tilt * 0.6, -0.028*p.breath + 0.09*p.sleep + 0.03*p.worry}
	p.gaze.y += 0.7*p.sleep + 0.3*p.worry - 0.3*p.joy
	p.tilt += 0.06*p.sleep - 0.07*p.joy
	if since >= 0 && since < reactionTime.Seconds() {
		p.gesture(c.tone, since)
	}
	return p
}

// gesture adds a nod, a shake of the head or a hop, t seconds in.
func (p *pose) gesture(kind tone, t float64) {
	strength := smooth(0, 0.12, t) * (1 - smooth(0.5, 1.3, t))
	switch kind {
	case ackTone:
		nod := math.Sin(t*13) * strength
		p.gaze.y += 0.6 * nod
		p.shift.y += 0.025 * nod
		p.stretch -= 0.025 * nod
	case errorTone:
		shake := math.Sin(t*15) * strength
		p.gaze.x += 0.65 * shake
		p.shift.x += 0.03 * shake
	case attentionTone:
		hop := math.Abs(math.Sin(t*7.5)) * strength
		p.shift.y -= 0.07 * hop
		p.stretch += 0.05*hop - 0.03*strength
	}
}

func (l *life) glance(age float64) {
	if age < l.glanceAt {
		return
	}
	if l.target != (point{}) && l.random.IntN(3) > 0 {
		l.target, l.glanceAt = point{}, age+2.5+4*l.random.Float64()
		return
	}
	l.target = point{2*l.random.Float64() - 1, 1.2*l.random.Float64() - 0.75}
	l.glanceAt = age + 0.9 + 1.4*l.random.Float64()
}

// blink gives how open the lids are. They shut fast and open more slowly, now
// and then twice running.
func (l *life) blink(age float64) float64 {
	t := age - l.blinkAt
	if t < 0.26 {
		return 1 - smooth(0, 0.08, t) + smooth(0.11, 0.26, t)
	}
	l.blinkAt = age + 2 + 4*l.random.Float64()
	if l.random.IntN(6) == 0 {
		l.blinkAt = age + 0.08
	}
	return 1
}

func amount(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
