package console

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"comstar/internal/dev/rig"
)

// onlySerious turns off the rules whose violations would be ignored, which are some of the slowest.
const onlySerious = `
;axe.configure({rules: axe._audit.rules.filter(r => ["minor", "moderate"].includes(r.impact)).map(r => ({id: r.id, enabled: false}))})
true`

var everyState = flag.Bool("every-state", false, "give every state of a page the checks that its main state gets")

// glance is for a page's lesser states. It checks the hardest fit: a phone, with text of twice the size.
func (b *browser) glance(name string) {
	b.t.Helper()
	if *everyState {
		b.look(name)
		return
	}
	b.fits(name, 360, 32)
	b.resize(1200, 16)
}

// look checks that the page fits a phone, with text of twice the size too, and that axe-core finds nothing serious in it.
func (b *browser) look(name string) {
	b.t.Helper()
	b.fits(name, 360, 32)
	b.fits(name, 360, 16)
	b.fits(name, 1200, 16)

	axe, err := os.ReadFile(filepath.Join(rig.NodeDir(b.t), "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		b.t.Fatalf("%v; `make test` installs it", err)
	}
	if !run(b, chromedp.Evaluate[bool]("'axe' in window")) {
		run(b, chromedp.Evaluate[bool](string(axe)+onlySerious))
	}
	b.setScheme("dark")
	b.audit(name+", dark,", `runOnly: ["color-contrast", "link-in-text-block"]`) // the rules that colours bear on
	b.setScheme("light")
	b.audit(name, `rules: {"target-size": {enabled: true}}`)
}

func (b *browser) resize(width, textSize int64) {
	b.t.Helper()
	b.until("document.readyState === 'complete'") // its text can be there before its style sheet
	run(b, chromedp.EmulateViewport(width, 800))
	b.until(`document.documentElement.style.fontSize = "%dpx"`, textSize)
}

func (b *browser) setScheme(scheme string) {
	command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
}

// fits also finds a control that a card would cut off rather than widen the page.
func (b *browser) fits(name string, width, textSize int64) {
	b.t.Helper()
	b.resize(width, textSize)
	const wide = `(width => document.documentElement.scrollWidth > width ? [...document.querySelectorAll("body *")] :
		[...document.querySelectorAll("a, button, input, select, textarea, .pill")])(innerWidth)
		.filter(e => e.checkVisibility() && e.getBoundingClientRect().right > innerWidth + 1).slice(-3).map(e => e.outerHTML.slice(0, 120))`
	over := run(b, chromedp.Evaluate[int]("document.documentElement.scrollWidth - innerWidth"))
	if elements := run(b, chromedp.Evaluate[[]string](wide)); over > 0 || len(elements) > 0 {
		b.t.Errorf("at %d px, with text of %d px, %s is %d px too wide: %q", width, textSize, name, over, elements)
	}
}

func (b *browser) audit(name, options string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](fmt.Sprintf(`window.found = null
		axe.run({preload: false, selectors: false, resultTypes: ["violations"], %s}).then(result => found = result.violations
			.filter(v => ["serious", "critical"].includes(v.impact))
			.map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary), error => found = [String(error)])
		true`, options)))
	b.until("found")
	for _, violation := range run(b, chromedp.Evaluate[[]string]("found")) {
		b.t.Errorf("%s breaks %s", name, violation)
	}
}
