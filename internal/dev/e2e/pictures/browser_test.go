//go:build pictures

package pictures

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"comstar/internal/dev/chromium"
	"comstar/internal/dev/must"
	"comstar/internal/dev/wait"
)

// A view is one way to look at a page.
type view struct {
	group  string
	width  int64
	scheme string
}

var (
	desktop   = view{"console-desktop", 1200, "light"}
	phone     = view{"console-phone", 360, "light"}
	darkPhone = view{"console-phone-dark", 360, "dark"}
)

type browser struct {
	t    *testing.T
	ctx  context.Context
	seen map[string]bool // the pages photographed, by their templates' names
}

func startChromium(t *testing.T) context.Context {
	ctx, stop, err := chromium.Start(nil)
	t.Cleanup(stop)
	must.Succeed(t, err)
	return ctx
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 3*wait.Patience) // a contact sheet is large
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	must.Succeed(b.t, err)
	return result
}

func (b *browser) open(url string) { b.t.Helper(); run(b, chromedp.Navigate(url)) }

// until waits for a script's expression to be true.
func (b *browser) until(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	wait.For(b.t, expression, chromium.Holds(b.ctx, expression))
}

// see waits for an element to hold some text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until("%s", chromium.HasText(selector, text))
}

// fields are a form's values, by name.
type fields map[string]string

// fill unfolds a form and fills it in, and leaves it in the script's variable "form".
func (b *browser) fill(selector string, values fields) {
	b.t.Helper()
	encoded, err := json.Marshal(values)
	must.Succeed(b.t, err)
	b.until("document.querySelector(%q)", selector)
	run(b, chromedp.Evaluate[bool](fmt.Sprintf(`var form = document.querySelector(%q);
		form.closest("details")?.setAttribute("open", "");
		Object.entries(%s).every(([name, value]) => form.elements[name].value = value)`, selector, encoded)))
}

// submit is fill, and then the button that Enter would press.
func (b *browser) submit(selector string, values fields) {
	b.t.Helper()
	b.fill(selector, values)
	run(b, chromedp.Evaluate[bool](`form.querySelector("button").click(), true`))
}

// photograph saves the whole page in each view.
func (b *browser) photograph(name string) {
	b.t.Helper()
	b.seen[strings.TrimPrefix(run(b, chromedp.Evaluate[string]("document.title")), "comstar · ")] = true
	for _, v := range []view{phone, darkPhone, desktop} {
		b.capture(v, name)
	}
	b.t.Log(name)
}

func (b *browser) capture(v view, name string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: v.scheme}},
	})
	must.Succeed(b.t, err)
	run(b, chromedp.EmulateViewport(v.width, 640))
	// The window is made as tall as the page, since a room's screen is fetched only once it is in sight.
	run(b, chromedp.EmulateViewport(v.width, run(b, chromedp.Evaluate[int64]("document.documentElement.scrollHeight"))))
	b.until("[...document.images].every(image => !image.checkVisibility() || image.naturalWidth)")
	b.saveWindow(v.group, name)
}

func (b *browser) saveWindow(group, name string) {
	b.t.Helper()
	file := create(b.t, group, name)
	_, err := file.Write(run(b, chromedp.CaptureScreenshot()))
	must.Succeed(b.t, err)
	must.Succeed(b.t, file.Close())
}
