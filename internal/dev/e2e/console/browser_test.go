package console

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func TestMain(m *testing.M) { rig.Main(m) }

var pictures = flag.String("pictures", "", "a folder for a picture of every page: wide and on a phone, light and dark")

// A browser is a real Chromium. A script's exception, or anything that the content policy blocks, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) *browser {
	t.Helper()
	ctx, stopAll := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.DisableGPU, chromedp.WindowSize(1200, 900), chromedp.WSURLReadTimeout(wait.Patience),
		chromedp.Flag("host-resolver-rules", "MAP hub.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	ctx, stop := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		stop()
		stopAll()
		watching.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium, which `make test` installs: %v", err)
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

func (b *browser) open(url string) { b.t.Helper(); run(b, chromedp.Navigate(url)) }

// until waits for a script's expression to be true.
func (b *browser) until(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	wait.For(b.t, expression, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return holds
	})
}

// see waits for an element to hold some text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text)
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
	b.until("(e => !e.closest('[aria-busy]') && (e.focus(), document.activeElement === e))(document.querySelector(%q))", selector)
	run(b, chromedp.KeyEvent(keys))
}

func (b *browser) press(selector string) { b.t.Helper(); b.keys(selector, "\r") }

// look checks that the page fits a phone and that every control has a name.
func (b *browser) look(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1200} {
		run(b, chromedp.EmulateViewport(width, 800))
		if over := run(b, chromedp.Evaluate[int]("document.documentElement.scrollWidth - innerWidth")); over > 0 {
			b.t.Errorf("%s is %d px too wide for %d px", name, over, width)
		}
		if *pictures != "" {
			b.photograph(fmt.Sprintf("%s-%d", name, width))
		}
	}
	const nameless = `[...document.querySelectorAll("input:not([type=hidden]), select, textarea, button")].filter(e => !e.labels.length && !e.ariaLabel && !(e.matches("button") && e.textContent)).map(e => e.outerHTML).join()`
	if controls := run(b, chromedp.Evaluate[string](nameless)); controls != "" {
		b.t.Errorf("%s has controls with no name: %s", name, controls)
	}
}

func (b *browser) photograph(name string) {
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		if err == nil {
			err = os.WriteFile(filepath.Join(*pictures, name+"-"+scheme+".png"), run(b, chromedp.FullScreenshot(100)), 0o644)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
