package display

import (
	"image"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"comstar/internal/dev/must"
)

func noon() time.Time { return time.Date(2026, 9, 30, 12, 0, 0, 0, time.UTC) }

func testPicture(t testing.TB, width, height int) *picture {
	p, err := newPicture(image.Pt(width, height), noon())
	must.Succeed(t, err)
	t.Cleanup(p.typeface.release)
	return p
}

// words is all that the picture spells out.
func words(p *picture) string {
	var all strings.Builder
	for _, m := range p.layout.marks {
		if m.symbol > iconAlert {
			all.WriteRune(rune(m.symbol))
		} else if m.text != "" {
			all.WriteString("|" + m.text)
		}
	}
	return all.String()
}

func TestClockShowsNoTimeUntilItIsKnown(t *testing.T) {
	p, zone := testPicture(t, 320, 240), time.FixedZone("", 5*3600+45*60)
	for want, s := range map[string]Scene{
		"--:--|Waiting for the time":      {},
		"17:45|Wednesday 30 September":    {TimeKnown: true},
		"12:45|AM|Thursday, October 1|Ré": {TimeKnown: true, Hour12: true, TimeOffset: 7 * time.Hour, Room: "Re\u0301\x00"},
	} {
		s.Mode, s.Link, s.Zone = Clock, Online, zone
		if p.update(s, noon()); words(p) != want {
			t.Errorf("got %q, want %q", words(p), want)
		}
	}
}

func TestClockDriftsAndWakesOnceAMinute(t *testing.T) {
	p, now, places := testPicture(t, 320, 240), noon().Add(20*time.Second), map[image.Point]bool{}
	for i := range 60 {
		_, next := p.update(ordinary(Clock), now)
		places[p.layout.marks[2].box.Min] = true
		if damage, _ := p.update(ordinary(Clock), next.Add(-time.Millisecond)); len(damage) > 0 {
			t.Fatalf("redrew %v within a minute", damage)
		}
		if now = next; !next.Equal(noon().Add(time.Duration(i+1) * time.Minute)) {
			t.Fatalf("wake %d is at %v", i, next)
		}
	}
	if len(places) < 45 {
		t.Errorf("the colon stood in only %d places in an hour", len(places))
	}
}

func TestEachBadgeIsNamedInEveryLitMode(t *testing.T) {
	p := testPicture(t, 320, 240)
	for want, s := range map[string]Scene{
		"Microphone muted": {Link: Online, MicMuted: true},
		"Speaker muted":    {Link: Online, SpeakerMuted: true},
		"Camera in use":    {Link: Online, CameraInUse: true},
		"Hub offline":      {Link: Offline},
		"Not paired yet":   {Link: Unpaired},
	} {
		s.Asleep = true
		for mode, alert := range map[Mode]string{Avatar: "", Clock: "", Blank: "Fire"} {
			s.Mode, s.Alert = mode, alert
			if p.update(s, noon()); !strings.Contains(words(p), want) {
				t.Errorf("%s shows %q, not %q", mode, words(p), want)
			}
		}
	}
}

func TestAvatarBlinksGlancesAndFallsAsleep(t *testing.T) {
	l, now, stage := newLife(noon()), noon(), image.Rect(0, 0, 800, 480)
	var shut, aside int
	for range 1800 {
		now = now.Add(awakeFrame)
		p := l.pose(now, Scene{Asleep: false}, nil, cue{}, stage)
		shut, aside = shut+int(amount(p.lids < 0.3)), aside+int(amount(p.gaze.x*p.gaze.x > 0.1))
	}
	if shut < 10 || shut > 150 || aside < 30 || aside > 900 {
		t.Errorf("of 1800 frames, %d have shut eyes and %d look aside", shut, aside)
	}
	if p := l.pose(now.Add(5*time.Second), Scene{Asleep: true}, nil, cue{}, stage); p.lids > 0.01 {
		t.Errorf("asleep with lids at %v", p.lids)
	}
}

func TestAnyScenesFitAndLeaveNoStalePixels(t *testing.T) {
	text := rapid.OneOf(rapid.Just(""), rapid.String(), rapid.Just(strings.Repeat("W", 900)), rapid.Just(strings.Repeat("jäger Åf ", 90)))
	seeded(t, func(t *rapid.T) {
		flag := func() bool { return rapid.Bool().Draw(t, "") }
		size := rapid.SampledFrom([]image.Point{{320, 240}, {240, 320}, {240, 240}}).Draw(t, "size")
		p, _ := newPicture(size, noon())
		now, device := noon(), glass{pixels: image.NewRGBA(p.bounds)}
		for range 2 {
			s := Scene{
				Mode: rapid.SampledFrom([]Mode{Avatar, Clock, Blank}).Draw(t, "mode"), Listening: flag(),
				Link:   Link(rapid.IntRange(0, 2).Draw(t, "link")),
				Asleep: flag(), MicMuted: flag(), SpeakerMuted: flag(), CameraInUse: flag(), TimeKnown: flag(), Hour12: flag(),
				Room: text.Draw(t, "room"), Notice: text.Draw(t, "notice"), Zone: time.UTC,
				WakeWord: text.Draw(t, "wake word"),
			}
			if flag() {
				s.Heard, s.Said = text.Draw(t, "heard"), text.Draw(t, "said")
			}
			if rapid.IntRange(0, 3).Draw(t, "urgency") == 3 {
				s.Alert = text.Draw(t, "alert")
			}
			p.reaction = cue{tone(rapid.IntRange(0, 3).Draw(t, "tone")), now}
			now = now.Add(time.Duration(rapid.IntRange(1, 3_000_000).Draw(t, "ms")) * time.Millisecond)
			device.follow(p, s, now)
			for _, m := range p.layout.marks {
				if !m.box.In(p.bounds) {
					t.Fatalf("%+v is off the screen", m)
				}
			}
		}
		if device.stale(p) {
			t.Fatal("a partial redraw differs from a full one")
		}
	})
}

func TestAvatarFramesAllocateNothingAndSpareTheRest(t *testing.T) {
	s, now := &Screen{scene: ordinary(Avatar), picture: testPicture(t, 400, 240)}, noon()
	var err error
	s.panel, err = virtualPanel(400, 240, 0)
	must.Succeed(t, err)
	s.scene.MicMuted = true
	s.picture.volume = volume{percent: 50, until: now.Add(time.Minute)}
	s.frame(now)
	for _, reaction := range []tone{noTone, ackTone, errorTone, attentionTone} {
		s.tone.Store(int32(reaction))
		if n := testing.AllocsPerRun(15, func() { now = s.frame(now) }); n != 0 {
			t.Errorf("tone %d: %v allocations a frame", reaction, n)
		}
	}
	if d := s.picture.damage; len(d) != 1 || d[0].Dx()*d[0].Dy() > 400*240/2 {
		t.Errorf("a frame redraws %v", d)
	}
}

func FuzzTextFitsItsBox(f *testing.F) {
	f.Add("Küche 厨房 \xff\n\u202e" + strings.Repeat("m", 700))
	face := &testPicture(f, 240, 240).typeface
	f.Fuzz(func(t *testing.T, text string) {
		lines, size := face.fit(text, 20, image.Pt(200, 60))
		for _, line := range lines {
			if face.width(line, size) > 200 || len(lines)*lineHeight(size) > 60 {
				t.Fatalf("%q at %d does not fit", lines, size)
			}
		}
	})
}
