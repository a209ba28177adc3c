package display

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/must"
)

func testTypeface(t testing.TB) *typeface {
	if missing := MissingFonts(); len(missing) > 0 {
		t.Fatalf("install %v, as `make test` does", missing)
	}
	return &testPicture(t, 240, 240).typeface
}

func ids(line shaped) (list []uint16) {
	for _, g := range line.glyphs {
		list = append(list, g.ID)
	}
	return list
}

func TestEveryCommonScriptHasInk(t *testing.T) {
	face := testTypeface(t)
	for _, word := range strings.Fields(scripts + " שָׁלוֹם Հայերեն తెలుగు ಕನ್ನಡ አማርኛ ខ្មែរ اردو ☐ ☑ 漢") {
		for _, g := range face.shape(word, 0).glyphs {
			if s := face.stamp(stampKey{font: g.font, id: g.ID, size: 20}); g.ID == 0 || g.Advance > 0 && s == (stamp{}) {
				t.Errorf("%s has a box or a hole, at glyph %d", word, g.ID)
			}
		}
	}
}

func TestLettersChangeWithTheirNeighbours(t *testing.T) {
	face := testTypeface(t)
	alone := ids(face.shape("س", 0))
	if joined := ids(face.shape("سسس", 0)); len(joined) != 3 || slices.Contains(joined, alone[0]) || joined[0] == joined[2] {
		t.Errorf("an Arabic letter is %v alone, and %v three times over", alone, joined)
	}
	if got, consonant := ids(face.shape("कि", 0)), ids(face.shape("क", 0)); len(got) != 2 || got[1] != consonant[0] {
		t.Errorf("the Devanagari vowel i is not before its consonant: %v", got)
	}
	if got := ids(face.shape("क्ष", 0)); len(got) != 1 {
		t.Errorf("a conjunct is %v", got)
	}
	if pointed, plain := face.shape("שָׁלוֹם", 0), face.shape("שלום", 0); pointed.width != plain.width || len(pointed.glyphs) <= 4 {
		t.Errorf("Hebrew's points take room, or are lost: %v", ids(pointed))
	}
}

func TestAnEmojiIsOneColouredPicture(t *testing.T) {
	face := testTypeface(t)
	for text, want := range map[string]bool{
		"🍕": true, "👍🏽": true, "👩‍👩‍👧": true, "🇯🇵": true, "❤️": true, "1️⃣": true, "✅": true, "1": false, "©": false, "☀": false,
	} {
		line := face.shape(text, 0)
		s := face.stamp(stampKey{font: line.glyphs[0].font, id: line.glyphs[0].ID, size: 20})
		if len(line.glyphs) != 1 || (s.colour != nil) != want {
			t.Errorf("%s is %v, in colour: %v", text, ids(line), s.colour != nil)
		}
	}
	p, scene := testPicture(t, 240, 240), ordinary(CardMode)
	scene.Card = &Card{Title: "🟩"}
	p.update(scene, noon())
	middle := p.layout.marks[0].box.Min.Add(p.layout.marks[0].box.Size().Div(2))
	if c := painted(p).RGBAAt(middle.X, middle.Y); c.G < 150 || c.R > 140 || c.B > 100 {
		t.Errorf("a green square is %v", c)
	}
}

func TestRightToLeftWordsAreReversedButNotTheirNumbers(t *testing.T) {
	for line, want := range map[string]string{
		"a אב גד b": "a דג בא b", "אב 12 גד!": "!דג 12 בא", "plain (1)": "plain (1)", "a אב 1.5 גד b": "a דג 1.5 בא b",
		"a אב 12 b c": "a 12 בא b c", "אב one two גד": "דג one two בא", "אב 9:30": "9:30 בא",
	} {
		text, got := []rune(line), ""
		for _, p := range pieces(levels(text, direction(text)), func(int) bool { return false }) {
			if p.direction() == rightToLeft {
				slices.Reverse(text[p.start:p.end])
			}
			got += string(text[p.start:p.end])
		}
		if got != want {
			t.Errorf("%+q is painted as %+q, want %+q", line, got, want)
		}
	}
}

func TestLinesBreakWhereTheirScriptAllows(t *testing.T) {
	face := testTypeface(t)
	for text, want := range map[string]string{"你好世界。再见": "你好世/界。再见", "one two three": "one two/three", "🇯🇵🇫🇷🇩🇪👩‍👩‍👧": "🇯🇵🇫🇷🇩🇪/👩‍👩‍👧"} {
		if lines, _ := face.fit(text, 20, image.Pt(85, 200)); strings.Join(lines, "/") != want {
			t.Errorf("got %q, want %s", lines, want)
		}
	}
}

func TestFontsAndTheShaperAreHeldOnlyWhileNeeded(t *testing.T) {
	p, scene := testPicture(t, 320, 240), ordinary(CardMode)
	for _, c := range []struct {
		text           string
		fonts, shapers int
	}{{"Café", 0, 0}, {"你好", 1, 0}, {"مرحبا 🍕", 2, 2}, {"Москва", 0, 0}} {
		scene.Card = &Card{Text: c.text}
		p.update(scene, noon())
		shapers := 0
		for _, f := range p.typeface.fonts.open {
			shapers += int(amount(f.shaper != nil))
		}
		if fonts := len(p.typeface.fonts.open); fonts != c.fonts || shapers != c.shapers {
			t.Errorf("%s has %d fonts open, and %d shapers", c.text, fonts, shapers)
		}
	}
}

func TestWithDamagedFontsLettersAreBoxes(t *testing.T) {
	face := testTypeface(t)
	face.fonts.dir = t.TempDir()
	for _, name := range []string{emojiFont, "DejaVuSans.ttf"} {
		must.Succeed(t, os.WriteFile(filepath.Join(face.fonts.dir, name), []byte("not a font"), 0o600))
	}
	if got := ids(face.shape("你❤️🍕", 0)); !slices.Equal(got, []uint16{0, 0, 0}) {
		t.Errorf("got glyphs %v", got)
	}
	if missing := face.fonts.missing(); len(missing) != 4 {
		t.Errorf("only %v are missed", missing)
	}
}
