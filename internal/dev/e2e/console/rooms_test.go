package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"comstar/internal/dev/mediatest"
	"comstar/internal/dev/rig"
)

// A kitchen is one real terminal, and a browser that reaches its hub through a proxy, which counts.
type kitchen struct {
	*browser
	hub      *rig.Hub
	terminal *rig.Terminal
	client   *rig.Client
	radio    string
	url      string

	pages, pictures atomic.Int32
	pushes          int
}

func TestARoomAtTheConsole(t *testing.T) {
	t.Parallel()
	k := &kitchen{radio: mediatest.Serve(t, map[string]http.HandlerFunc{
		"/": mediatest.File("audio/wav", mediatest.Tone(t, "song.wav", 440, 600, "-ar", "8000")),
	})}
	k.hub = rig.StartHub(t, configured(t, map[string]string{"agent.yaml": fmt.Sprintf(`
fetch: {allow: [%q]}
routines: {bins: {at: 19:00, days: tue, room: kitchen, user: ada, tool: show, arguments: {text: Bins}}}
`, strings.TrimPrefix(k.radio, "http://"))}))
	k.terminal = k.hub.AddTerminal("Kitchen", rig.Env("RUNTIME_DIRECTORY="+t.TempDir()))
	k.client = k.hub.Connect("/mcp", k.hub.Token("resident"))
	address, _ := url.Parse(k.hub.URL)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(address)
			r.Out.Host = r.In.Host
			if r.In.URL.Path == "/console/" {
				k.pages.Add(1)
			} else if strings.HasSuffix(r.In.URL.Path, "screen.png") {
				k.pictures.Add(1)
			}
		},
	})
	t.Cleanup(proxy.Close)
	k.url, k.browser = proxy.URL, openBrowser(t)
	k.logIn(k.browser)

	window := k.browser
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"labels fit one line", k.labelsFitOneLine},
		{"changes are pushed", k.changesArePushed},
		{"a drag outlasts a refresh", k.dragOutlastsARefresh},
		{"selection and scroll outlast a refresh", k.selectionAndScrollOutlastARefresh},
		{"typing outlasts a crash", k.typingOutlastsACrash},
		{"messages go when stale", k.messagesGoWhenStale},
		{"what is going on shows", k.whatIsGoingOnShows},
		{"seven tabs and a second login", k.sevenTabsAndASecondLogin},
	} {
		t.Run(step.name, func(t *testing.T) {
			k.browser = &browser{t: t, ctx: window.ctx}
			step.run()
		})
	}
}

func (k *kitchen) logIn(b *browser) {
	b.open(strings.Replace(k.hub.Run("console").OK(), k.hub.URL, k.url, 1))
	b.see("#volume-kitchen", "Volume")
}

// push changes the page, with a card that sorts before the kitchen's, and returns that card's selector.
func (k *kitchen) push() string {
	k.pushes++
	k.hub.Invite(fmt.Sprint("attic", k.pushes), k.hub.Tunnel)
	return fmt.Sprint("#invited-attic", k.pushes)
}

func (k *kitchen) labelsFitOneLine() {
	const lines = `[...document.querySelectorAll(".controls .caption")].map(caption => {
		const text = document.createRange()
		text.selectNodeContents(caption)
		return text + " " + text.getClientRects().length
	}).join()`
	for _, width := range []int64{320, 1200} {
		run(k.browser, chromedp.EmulateViewport(width, 800))
		if got := run(k.browser, chromedp.Evaluate[string](lines)); got != "Volume 1,Screen 1,Tone 1,Speak 1" {
			k.t.Errorf("at %d px, the labels and their lines are %s", width, got)
		}
	}
}

func (k *kitchen) changesArePushed() {
	k.client.Call("set_display", rig.Args{"mode": "blank"}).OK()
	k.see("#room-kitchen [aria-pressed=true]", "blank")
	const current = `(s => s.complete && s.naturalWidth && s.src.endsWith("=" + s.dataset.frame))(document.getElementById("screen-kitchen"))`
	k.until(current)
	pages, pictures := k.pages.Load(), k.pictures.Load()
	k.see(k.push(), "invited")
	run(k.browser, chromedp.EmulateViewport(1200, 300))
	k.until(`(scrollTo(0, 1e6), true)`)
	k.client.Call("set_display", rig.Args{"mode": "clock"}).OK()
	k.until("!" + current)
	k.see(k.push(), "invited")
	if pages, pictures = k.pages.Load()-pages, k.pictures.Load()-pictures; pages+pictures > 0 {
		k.t.Errorf("the changes took %d requests for the page, and %d for a screen that was still or out of view", pages, pictures)
	}
	run(k.browser, chromedp.EmulateViewport(1200, 800))
	k.until(`(document.getElementById("screen-kitchen").scrollIntoView(), ` + current + ")")

	// A card changes nothing but the picture.
	old := k.read("#screen-kitchen", "src")
	k.client.Call("show", rig.Args{"text": "Tea", "seconds": 3}).OK()
	k.until(`document.getElementById("screen-kitchen").src !== %q`, old)
}

func (k *kitchen) dragOutlastsARefresh() {
	command(k.browser, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true})
	defer command(k.browser, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{})
	box := run(k.browser, chromedp.Evaluate[struct{ X, Y, Width, Height float64 }](
		`(e => (e.scrollIntoView({block: "center"}), e.getBoundingClientRect().toJSON()))(document.getElementById("level-kitchen"))`))
	touch := func(kind input.DispatchTouchEventType, along ...float64) {
		points := []*input.TouchPoint{}
		for _, share := range along {
			points = append(points, &input.TouchPoint{X: box.X + share*box.Width, Y: box.Y + box.Height/2})
		}
		command(k.browser, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points})
	}
	// The script gives no sign of a page that it holds back, but for reading it.
	run(k.browser, chromedp.Evaluate[bool](`(parse => JSON.parse = text => (window.heard += text, parse(text)))(JSON.parse), true`))
	touch("touchStart", .5)
	touch("touchMove", .75)
	touch("touchMove", 1)
	k.see("#volume-kitchen output", "100%")
	card := k.push()
	k.until("window.heard?.includes(%q)", card[1:])
	if value := k.read("#level-kitchen", "value"); value != "100" {
		k.t.Errorf("a refresh moved the thumb to %s", value)
	}
	touch("touchEnd")
	k.see(card, "invited")
	k.until(`document.getElementById("level-kitchen").defaultValue === "100"`)

	k.client.Call("volume_set", rig.Args{"percent": 30}).OK()
	k.until(`document.getElementById("level-kitchen").value === "30"`)
	k.see("#volume-kitchen output", "30%")
}

func (k *kitchen) selectionAndScrollOutlastARefresh() {
	run(k.browser, chromedp.EmulateViewport(360, 500))
	defer run(k.browser, chromedp.EmulateViewport(1200, 800))
	const place = `[Math.round(document.getElementById("room-kitchen").getBoundingClientRect().top / 4), getSelection(), document.activeElement.value].join()`
	before := run(k.browser, chromedp.Evaluate[string](`document.documentElement.style.overflowAnchor = "none" // as in Safari
		document.querySelector("#room-kitchen [value=ack]").focus()
		document.getElementById("room-kitchen").scrollIntoView()
		getSelection().selectAllChildren(document.querySelector("#room-kitchen .facts")); `+place))
	k.see(k.push(), "invited")
	if after := run(k.browser, chromedp.Evaluate[string](place)); after != before || !strings.Contains(before, "connected") {
		k.t.Errorf("the place, selection and focus went from %q to %q", before, after)
	}
}

func (k *kitchen) typingOutlastsACrash() {
	settings := k.newTab() // whose forms go while the room is offline
	settings.open(k.url + "/console/rooms/kitchen")
	settings.keys("#value-time_zone", kb.End+" or so")
	k.keys("#text-kitchen", "Diner"+kb.ArrowLeft+kb.ArrowLeft)
	k.terminal.Signal(syscall.SIGSEGV)
	k.terminal.Wait()
	k.see("#room-kitchen .pill", "offline")
	run(k.browser, chromedp.KeyEvent("n\r"))
	k.see("#room-kitchen .outcome.failed", "offline")
	settings.miss("#value-time_zone")
	k.terminal.Start()
	settings.until(`document.activeElement.value?.endsWith(" or so")`)
	k.see("#room-kitchen .parts .warning", "it crashed: SIGSEGV")
	settings.see("#room-title .pill", "needs attention")
	settings.see("#troubles", "it crashed: SIGSEGV")
	k.miss("#room-kitchen .outcome")
	run(k.browser, chromedp.KeyEvent(kb.End+"!"))
	if text := k.read("#text-kitchen", "value"); text != "Dinner!" {
		k.t.Errorf("the field holds %q", text)
	}
	k.press("#problems-kitchen summary")
	k.see(k.push(), "invited")
	k.see("#problems-kitchen details[open] pre", "bridge ready")
}

func (k *kitchen) messagesGoWhenStale() {
	k.client.Call("volume_mute", rig.Args{"muted": true}).OK()
	k.press("#room-kitchen [value=ack]")
	k.see("#room-kitchen .outcome time", ":")
	k.press("#room-kitchen [aria-label=Dismiss]")
	k.miss("#room-kitchen .outcome")
	k.press("#room-kitchen [value=ack]")
	k.see(k.push(), "invited")
	k.see("#room-kitchen .outcome", "Nobody could hear")
	k.terminal.Post("volume", `{"action": "mute", "muted": false}`).Want(http.StatusOK)
	k.miss("#room-kitchen .outcome")
}

func (k *kitchen) whatIsGoingOnShows() {
	k.see("#routine-kitchen", "bins Tue 19:00")
	k.client.Call("timer_set", rig.Args{"at": "7:30 pm", "name": "<b>tea"}).OK()
	k.client.Call("timer_set", rig.Args{"seconds": 7200, "name": "roast"}).OK()
	k.see("#now-kitchen .timer", "<b>tea")
	k.see("#now-kitchen .timer", " 19:30")
	k.see("#now-kitchen .timer", "roast 1:59:")

	k.client.Call("media_play", rig.Args{"url": k.radio}).OK()
	k.press("#media-kitchen button")
	k.see("#media-kitchen button:focus", "Resume")
	file := filepath.Join(rig.Files(k.t, map[string]string{"bridge": "not a program"}), "bridge")
	k.hub.Run("update", "kitchen", rig.Signed(k.t, file))
	k.see("#update-kitchen", "refused")
	k.look("busy")

	k.press("#media-kitchen [form]")
	k.miss("#media-kitchen")
	k.press("#timer-kitchen-1 button")
	k.miss("#timer-kitchen-1")
	k.until(`document.activeElement.closest("#room-kitchen")`) // though its button has gone
	if left := string(k.client.Call("timer_list", nil).OK().Body); strings.Contains(left, "tea") || !strings.Contains(left, "roast") {
		k.t.Errorf("the timers are %s", left)
	}
}

func (k *kitchen) sevenTabsAndASecondLogin() {
	tabs := []*browser{k.browser}
	for range 6 {
		tab := k.newTab()
		tab.open(k.url + "/console/?q=attic")
		tabs = append(tabs, tab)
	}
	k.logIn(tabs[1])
	k.press("#room-kitchen [value=blank]")
	k.see("#room-kitchen [aria-pressed=true]", "blank")
	card := k.push()
	for _, tab := range tabs {
		tab.see(card, "invited")
		tab.until("document.getElementById('adrift').hidden")
	}

	// This tab follows nothing, so it still holds the forms of a login that has ended.
	tabs[2].open(k.url + "/console/provider?id=none")
	k.press("header button")
	tabs[6].see("#login", "Log in")
	k.logIn(k.browser)
	tabs[2].press("header button")
	k.see("#login", "Log in")
}
