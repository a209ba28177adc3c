package console

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"comstar/internal/dev/rig"
)

func TestMishapsAtTheConsole(t *testing.T) {
	t.Parallel()
	var behind atomic.Pointer[url.URL]
	rewritesHost := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(behind.Load()) }}
	proxy, unnamed := httptest.NewServer(rewritesHost), httptest.NewServer(rewritesHost)
	t.Cleanup(proxy.Close)
	t.Cleanup(unnamed.Close)
	byName := strings.NewReplacer("127.0.0.1", "hub.test").Replace // a browser vouches for a form to loopback
	public := byName(proxy.URL)
	hub := rig.StartHub(t, rig.Flags("--url", public))
	address, _ := url.Parse(hub.URL)
	behind.Store(address)
	b := openBrowser(t)
	b.open(hub.Run("console").OK())
	wantTokens := func(want int, after string) {
		t.Helper()
		var tokens []struct{}
		if hub.Run("token", "list", "--json").JSON(&tokens); len(tokens) != want {
			t.Fatalf("%d tokens after %s, want %d", len(tokens), after, want)
		}
	}

	b.open(byName(unnamed.URL) + "/console/people")
	b.keys("#connect [name=user]", "resident\r")
	b.see("#connect .outcome.failed", "--url "+byName(unnamed.URL))
	wantTokens(0, "a form from an address that the hub was not given")

	b.open(public + "/console/people")
	b.keys("#connect [name=user]", "resident\r")
	b.see("#connect .outcome", public+"/mcp")
	b.miss("[aria-busy]")
	run(b, chromedp.Evaluate[int](`addEventListener("submit", () => sent++), sent = 0`))
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
		Type: "keyDown", Key: "Enter", Text: "\r", AutoRepeat: new(true),
	}); err != nil {
		t.Fatal(err)
	}
	at := run(b, chromedp.Evaluate[[]float64](`(e => (e.scrollIntoView({behavior: "instant"}), (r => [r.x + 5, r.y + 5])(e.getBoundingClientRect())))(document.querySelector("#connect .primary"))`))
	run(b, chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	if sent := run(b, chromedp.Evaluate[int]("sent")); sent != 0 {
		t.Fatalf("a held Enter and the second half of a double click sent %d forms", sent)
	}
	run(b, chromedp.MouseClickXY(at[0], at[1]))
	b.until("document.querySelectorAll('#user-resident form').length === 2")

	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []int{3, 4} {
		b.open(public + "/console/people")
		b.keys("#connect [name=user]", "resident\r")
		b.see("#outcome", "Bearer")
		run(b, chromedp.Reload())
		wantTokens(want, "a reload without scripts")
		b.see("#outcome", "twice")
	}

	hub.Run("invite", "Hall").OK()
	b.open(public)
	b.press("#invited-hall button")
	b.until("document.activeElement.matches('[type=checkbox]:invalid')") // it asks first, with no script
	hub.AddTerminal("Hall")
	b.keys("#invited-hall [type=checkbox]", " ")
	b.press("#invited-hall button")
	if b.see("#outcome", "has been used"); !hub.Online("Hall") {
		t.Error("withdrawing a used ticket unpaired its terminal")
	}
}
