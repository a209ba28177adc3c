package display

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// spelled writes each styled stretch as <styles:text>.
func spelled(p paragraph) string {
	var all strings.Builder
	for _, part := range pieces(make([]uint8, len(p.text)), func(i int) bool { return p.looks[i] != p.looks[i-1] }) {
		text, names := string(p.text[part.start:part.end]), ""
		for bit, name := range "bics" {
			if p.looks[part.start]&(1<<bit) != 0 {
				names += string(name)
			}
		}
		if names != "" {
			text = "<" + names + ":" + text + ">"
		}
		all.WriteString(text)
	}
	return all.String()
}

func outline(text string) string {
	var lines []string
	for _, b := range parseMarkdown(text) {
		line := [...]string{"", "gap", "h", "item", "quote ", "listing ", "rule", "table"}[b.kind]
		if b.level > 0 {
			line += fmt.Sprintf("%d%s ", b.level, b.marker)
		}
		if b.kind == table {
			line += fmt.Sprint(b.aligns)
		}
		for _, row := range b.rows {
			line += " /"
			for _, cell := range row {
				line += spelled(cell) + ";"
			}
		}
		lines = append(lines, line+spelled(b.text))
	}
	return strings.Join(lines, "\n")
}

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"a **b** *c* _d_ ***e*** `f*g*` ~~h~~":        "a <b:b> <i:c> <i:d> <bi:e> <c:f*g*> <s:h>",
		"**a *b*** and *c **d** e*":                   "<b:a ><bi:b> and <i:c ><bi:d><i: e>",
		"**Note:**now 这是**重点**和*斜体*":                  "<b:Note:>now 这是<b:重点>和<i:斜体>",
		"[**a**](http://x/(y)) ![b](c) \\*d\\*":       "<b:a> b *d*",
		"\ufeff# One\r\n\r\n\r\n### Two\rthree":       "h1 <b:One>\ngap\nh3 <b:Two>\nthree",
		"- a\n\t* b\n  more\n- [x] c\n7) d\ne":        "item1• a\nitem2• b\n1 more\nitem1☑ c\nitem17) d\ne",
		"> a\n* * *\n```sh\n  # *b*\n```\nc":          "quote a\nrule\nlisting <c:  # *b*>\nc",
		"```\nunclosed":                               "listing <c:unclosed>",
		"a|b\n:-:|--:\n|1\\|2|\n3|4|5\nafter":         "table[1 2] /<b:a>;<b:b>; /1|2;; /3;4 5;\nafter",
		"- a\n  - b\n    - c\n      - d\n        - e": "item1• a\nitem2• b\nitem3• c\nitem4• d\nitem4• e",
		"a|b|c|d|e|f|g|h|i\n-|-|-|-|-|-|-|-|-":        "table[0 0 0 0 0 0 0 0] /<b:a>;<b:b>;<b:c>;<b:d>;<b:e>;<b:f>;<b:g>;<b:h i>;",
	} {
		if got := outline(text); got != want {
			t.Errorf("%q is\n%s\nwant\n%s", text, got, want)
		}
	}
}

func TestPlainTextStaysAsTyped(t *testing.T) {
	for _, text := range []string{
		"Milk\nEggs", "2*3*4 = 2 * 12", "snake_case_name", "Password: x*Y_7*k_", "#1 fan", "-5 °C", "1.5 kg", "2026. A good year",
		`C:\Users\ann \\nas\share`, "<b>a</b> &amp; b", "a | b\nc | d", "[1] (see)", "~5 to ~10", "Terms apply*", "**", "5 > 3", "+ 3",
		"https://example.com/_a_b?c=*", "it`s", "Code: ****", "!",
	} {
		if got := outline(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestACardShowsItsLimitAndMarksWhatIsCut(t *testing.T) {
	full := strings.Repeat("é", MaxCardText)
	if outline(full) != full || outline(full+"x") != full+"…" {
		t.Error("the text is cut in the wrong place")
	}
}

func FuzzMarkdownInventsNoText(f *testing.F) {
	for _, text := range []string{recipe, forecast, "***a** b* ``c`d`` ![e](f(g)) \\| __h__", "```\n", "|\n|-"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		typed := printable(text, MaxCardText)
		for _, b := range parseMarkdown(text) {
			for _, p := range append(slices.Concat(b.rows...), b.text) {
				for _, r := range p.text {
					if r != ' ' && !strings.ContainsRune(typed, r) || r == '\n' || r == '\t' {
						t.Fatalf("%q has %q", string(p.text), r)
					}
				}
			}
		}
	})
}
