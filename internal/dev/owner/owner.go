// Package owner plays a hub's owner, who answers OAuth requests in Chromium.
package owner

import (
	"context"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"comstar/internal/dev/chromium"
	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

// A Browser starts out logged in to nothing. It takes any certificate for good.
type Browser struct {
	t   *testing.T
	ctx context.Context
	hub *rig.Hub
}

// Open starts Chromium, with a phone's width. It takes these names for loopback, and knows no others.
func Open(t *testing.T, hub *rig.Hub, names ...string) *Browser {
	t.Helper()
	ctx, stop, err := chromium.Start(names, chromedp.WindowSize(360, 800), chromedp.Flag("ignore-certificate-errors", true))
	t.Cleanup(stop)
	must.Succeed(t, err)
	return &Browser{t: t, ctx: ctx, hub: hub}
}

// For is the same browser, for a subtest.
func (b *Browser) For(t *testing.T) *Browser { return &Browser{t: t, ctx: b.ctx, hub: b.hub} }

// Approve follows a client's authorization URL, logs in if it is asked to, and lets the client act for a user in one room,
// or with no room, everywhere. It returns the text of the page that asked.
func (b *Browser) Approve(url, user, room string) (asked string) {
	b.t.Helper()
	run(b, chromedp.Navigate(url))
	if b.find("#login, #consent") == "login" {
		b.typeInto("#login [name=code]", b.hub.Run("console").OK()+"\r")
	}
	b.find("#consent")
	asked = b.text()
	b.typeInto("[name=user]", user)
	if room == "" {
		b.typeInto("[name=reach][value=all]", " ")
	} else {
		b.typeInto("[name=reach][value=rooms]", " ")
		b.typeInto(fmt.Sprintf("[name=rooms][value=%q]", room), " ")
	}
	b.typeInto("[name=answer][value=approve]", "\r")
	b.until("!document.querySelector('#consent')")
	return asked
}

// find waits for an element, and returns its id.
func (b *Browser) find(selector string) string {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)", selector))
	return run(b, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).id", selector)))
}

func (b *Browser) typeInto(selector, keys string) {
	b.t.Helper()
	b.until(fmt.Sprintf("(e => (e.focus(), document.activeElement === e))(document.querySelector(%q))", selector))
	run(b, chromedp.KeyEvent(keys))
}

func (b *Browser) text() string {
	b.t.Helper()
	return run(b, chromedp.Evaluate[string]("document.body.innerText"))
}

func (b *Browser) until(expression string) {
	b.t.Helper()
	if !wait.Until(chromium.Holds(b.ctx, expression)) {
		b.t.Fatalf("gave up waiting for %s; the page says:\n%s", expression, b.text())
	}
}

func run[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, wait.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}
