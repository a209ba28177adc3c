package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"comstar/internal/dev/cameratest"
	"comstar/internal/dev/recognizertest"
	"comstar/internal/dev/rig"
	"comstar/internal/platform/recognizer"
	"comstar/internal/protocol/tool"
)

// decline presses a button, answers no to its question, and checks that it had these words and that nothing was sent.
func (b *browser) decline(selector, words string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`(real => window.confirm = question => (window.confirm = real, window.question = question, false))(confirm)
		window.question = ""
		addEventListener("submit", event => window.wasSent = event.target.hasAttribute("aria-busy"), {once: true})
		true`))
	b.press(selector)
	b.until("question.includes(%q) && !wasSent", words)
}

func TestWhatCannotBeUndoneAsksFirst(t *testing.T) {
	t.Parallel()
	device, _ := feeder(t)
	faces := recognizertest.New(t, recognizertest.CodeProject)
	hub := rig.StartHub(t, configured(t, map[string]string{"feeder.yaml": feederFile, "agent.yaml": fmt.Sprintf(`
vision: {url: %q, cameras: {kitchen: %q}}
mcp: {services: [{path: feeder.yaml, backend: {type: http, url: %q}}]}
routines: {supper: {at: 19:00, user: ada, tool: feeder_feed, arguments: {grams: 5}}}
`, faces.URL, cameratest.Snapshot(t).URL, device)}))
	b := openBrowser(t)
	b.open(hub.Run("console").OK())

	b.open(hub.URL + "/console/routines")
	b.decline("#routine-supper button", "Run supper now?")

	settleOneOfMany(t, b, hub)

	b.open(hub.URL + "/console/people")
	lendAnEvening(t, b, hub)

	faces.See(recognizer.Face{UserID: recognizer.Stranger})
	b.keys("#enrol [name=user]", "ada\r")
	b.see("#face-ada", "Face")
	b.until(`document.querySelector("#enrol [name=user]").value = " Ada"`)
	b.press("#enrol .primary")
	b.see("#enrol .outcome.failed", "ada already has a face")
	b.decline("#replace-ada button", "Replace the face of ada with that of whoever is now before the camera in kitchen?")
	b.glance("lent")
	before := faces.Photos("ada")
	b.press("#replace-ada button")
	b.see("main > [data-scope]:not(#enrol) .outcome", "The face of ada is enrolled")
	if after := faces.Photos("ada"); len(after) != len(before) || &after[0] == &before[0] {
		t.Errorf("%d photos became %d, or are the same", len(before), len(after))
	}
}

func settleOneOfMany(t *testing.T, b *browser, hub *rig.Hub) {
	client := hub.Connect("/mcp", hub.Token("ada"))
	var doubts []string
	for grams := range 12 {
		doubts = append(doubts, client.Call("feeder_feed", rig.Args{"grams": grams + 1}).Fails(tool.Unknown).Operation)
	}
	b.open(hub.URL + "/console/activity")
	button := "#doubt-" + doubts[10] + " [value=COMMITTED]"
	b.decline(button, "feeder feed (grams 11), asked by ada, happened?")
	scrolled := run(b, chromedp.Evaluate[float64]("scrollY"))
	b.press(button)
	b.see(".outcome", "Recorded on your word: feeder feed (grams 11), asked by ada, happened.")
	b.miss(button)
	b.see("#operation-"+doubts[10], "on the operator's word")
	b.until("scrollY > 0 && Math.abs(scrollY - %f) < 100 && document.activeElement.closest('#doubts')", scrolled)
	if listed := hub.Run("operations").OK(); strings.Count(listed, "settled by the operator") != 1 {
		t.Errorf("the command line lists\n%s", listed)
	}
}

func lendAnEvening(t *testing.T, b *browser, hub *rig.Hub) {
	b.see("#user-ada", "last used")
	b.see("#user-ada", "never expires")
	b.press("#connect summary")
	b.keys("#connect [name=expires]", "This")
	b.keys("#connect [name=rooms][value=kitchen]", " ")
	b.keys("#other-rooms", "kitchn")
	b.keys("#connect [name=user]", "sitter\r")
	b.see("#connect .outcome", `No terminal or camera is in "kitchn"`)
	b.see("#user-sitter .reach", "in kitchen, kitchn")
	b.see("#user-sitter .empty", "is in kitchn.")
	b.see("#user-sitter", "expires in 5 h")
	b.see("#user-sitter", "no use recorded")
	b.decline("#user-sitter [name=token]", "Revoke sitter's token for ")
	for _, command := range [][]string{{"token", "create", "cook"}, {"connect", "cursor"}} {
		if said := hub.Run(append(command, "--rooms", "Kitchn")...).Stderr; !strings.Contains(said, `If you meant "kitchen"`) {
			t.Errorf("%s says %s", command, said)
		}
	}
}
