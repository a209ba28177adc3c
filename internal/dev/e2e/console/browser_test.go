package console

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"comstar/internal/dev/chromium"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) {
	rig.MainAtOnce(m, 3)
	stopChromium()
}

// A browser is a real Chromium. A script's exception, or anything that the content policy blocks, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// startChromium does so once, for all the tests.
var startChromium = sync.OnceValues(func() (context.Context, error) {
	// The shell has no window to draw, which saves a third of these tests' time. With no path, chromedp finds the whole browser.
	shell, _ := exec.LookPath("chromium-headless-shell")
	ctx, stop, err := chromium.Start([]string{"hub.test"}, chromedp.ExecPath(shell), chromedp.WindowSize(1200, 900),
		// Or else each window starts processes for an address bar that nobody sees.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,SpareRendererForSitePerProcess"),
		// No page lives long enough to repay an optimising compiler, or smooth scrolling.
		chromedp.Flag("js-flags", "--max-optimized-bytecode-size=0 --no-maglev"), chromedp.Flag("disable-smooth-scrolling", true),
		chromedp.Flag("process-per-site", true))
	stopChromium = stop
	return ctx, err
})

var stopChromium = func() {}

// openBrowser opens a window with no cookies.
func openBrowser(t *testing.T) *browser {
	t.Helper()
	ctx, err := startChromium()
	if err != nil {
		t.Fatal(err)
	}
	return openWindow(t, ctx, chromedp.WithNewBrowserContext())
}

// newTab opens another window, which shares this one's cookies and connections.
func (b *browser) newTab() *browser { b.t.Helper(); return openWindow(b.t, b.ctx) }

func openWindow(t *testing.T, parent context.Context, options ...chromedp.ContextOption) *browser {
	t.Helper()
	ctx, stop := chromedp.NewContext(parent, append(options, chromedp.WithNewWindow(true))...)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		stop()
		watching.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("open a window: %v", err)
	}
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	watching.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			} else if m.IsException() || m.Source == "security" {
				t.Errorf("the browser says: %s", m)
			}
		}
	})
	watching.Go(func() {
		for dialog, err := range dialogs {
			if err != nil {
				return
			} else if dialog.Type != page.DialogTypeConfirm {
				t.Errorf("a script opened a dialog: %s", dialog.Message)
			}
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	})
	return &browser{t: t, ctx: ctx}
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, wait.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// command sends one command of the DevTools protocol.
func command[In, Out any](b *browser, name cdp.Command[In, Out], in In) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, name, in); err != nil {
		b.t.Fatal(err)
	}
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

func (b *browser) miss(selector string) {
	b.t.Helper()
	b.until("!document.querySelector(%q)", selector)
}

func (b *browser) read(selector, property string) string {
	b.t.Helper()
	b.until("document.querySelector(%q)", selector)
	return run(b, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).%s", selector, property)))
}

// keys focuses an element, once its form is at rest, and types.
func (b *browser) keys(selector, keys string) {
	b.t.Helper()
	b.until("document.readyState === 'complete' && (e => !e.closest('[aria-busy]') && (e.focus(), document.activeElement === e))(document.querySelector(%q))", selector)
	for _, key := range keys { // each with its own patience
		run(b, chromedp.KeyEvent(string(key)))
	}
}

func (b *browser) press(selector string) { b.t.Helper(); b.keys(selector, "\r") }
