// Package chromium starts a real browser that can reach only loopback.
package chromium

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/chromedp/chromedp"

	"comstar/internal/dev/wait"
)

// Start gives a browser that takes these names for loopback, and knows no others. Call stop even after an error.
func Start(names []string, options ...chromedp.ExecAllocatorOption) (_ context.Context, stop func(), _ error) {
	var rules string
	for _, name := range names {
		rules += "MAP " + name + " 127.0.0.1, "
	}
	own := []chromedp.ExecAllocatorOption{
		chromedp.DisableGPU, chromedp.WSURLReadTimeout(wait.Patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", rules+"MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
	}
	ctx, endProcess := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], own, options)...)
	ctx, endWindow := chromedp.NewContext(ctx)
	stop = func() {
		_ = chromedp.Cancel(ctx)
		endWindow()
		endProcess()
	}
	if err := chromedp.Do(ctx); err != nil {
		return ctx, stop, fmt.Errorf("start Chromium, which `make test` installs: %w", err)
	}
	return ctx, stop, nil
}
