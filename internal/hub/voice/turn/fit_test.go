package turn

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"comstar/internal/protocol/tool"
)

func offers(count int) (all []offer) {
	for i := range count {
		spec := tool.Spec{Name: fmt.Sprintf("tool_%03d", i), Description: "Does a thing. " + strings.Repeat("More about it. ", 10)}
		all = append(all, offerOf(spec.Listing()))
	}
	return append(all, offerOf(tool.Spec{Name: "zone_lights", Description: "Switches them."}.Listing()))
}

func TestWhateverIsCutIsMarkedAndTheQuestionStays(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), offers(60)
	text := func(most int) string {
		piece := []string{"word ", "31415", "кухня ", `{"a":[]}`}[random.IntN(4)]
		return strings.Repeat(piece, 1+random.IntN(most)/len(piece))
	}
	for range 60 {
		c := conversation{setting: "Be kind.", question: "turn on the lights", tools: all[random.IntN(len(all)):], window: 1024 + random.IntN(8000)}
		for range random.IntN(7) {
			c.past = append(c.past, message{Role: "user", Content: text(200)}, message{Role: "assistant", Content: text(2000)})
		}
		for range random.IntN(4) {
			c.work = append(c.work, message{Role: "assistant", Calls: []toolCall{{ID: "c"}}}, message{Role: "tool", CallID: "c", Content: text(16000)})
		}
		r, err := c.fit()
		if err != nil {
			t.Fatal(err)
		}
		asked := len(r.Messages) - len(c.work) - 1
		system := r.Messages[0].Content
		if r.tokens() > c.window*7/8+1 && r.tokens() > c.window-maxKeptFree {
			t.Errorf("%d tokens, in a context of %d", r.tokens(), c.window)
		}
		if r.Messages[asked].Content != c.question || r.Messages[1].Role != "user" || r.Tools[len(r.Tools)-1].Function.Name != "zone_lights" {
			t.Errorf("the question or its tool was lost, in a context of %d", c.window)
		}
		if strings.Contains(system, noteTools) != (len(r.Tools) < len(c.tools)) || strings.Contains(system, notePast) != (asked-1 < len(c.past)) {
			t.Errorf("%d of %d tools and %d of %d messages: %s", len(r.Tools), len(c.tools), asked-1, len(c.past), system)
		}
		for i, m := range r.Messages[asked+1:] {
			if !utf8.ValidString(m.Content) || (m.Content != c.work[i].Content) != strings.HasSuffix(m.Content, cutMark) {
				t.Errorf("a result became %q", m.Content)
			}
		}
	}
}

func TestToolsAreShortenedBeforeAnyIsLeftOut(t *testing.T) {
	all := offers(20)
	var whole []chatTool
	for _, o := range all {
		whole = append(whole, o.whole)
	}
	tools := choose(all, "", tokensOf(whole...)-1)
	shortened := slices.IndexFunc(tools, func(c chatTool) bool { return c.Function.Description == "Does a thing" })
	if len(tools) != len(all) || shortened != 19 {
		t.Errorf("%d tools, and the first short one is number %d", len(tools), shortened)
	}
}

func TestAtMost128ToolsAreOffered(t *testing.T) {
	for _, count := range []int{128, 129} {
		r, err := (&conversation{tools: offers(count - 1), question: "lights, please"}).fit()
		if err != nil || len(r.Tools) != 128 || r.Tools[127].Function.Name != "zone_lights" ||
			strings.Contains(r.Messages[0].Content, noteTools) != (count > 128) {
			t.Errorf("%d of %d tools: %v", len(r.Tools), count, err)
		}
	}
}

func TestAPromptThatCannotFitIsAnError(t *testing.T) {
	_, err := (&conversation{setting: strings.Repeat("Be kind. ", 400), window: 1024}).fit()
	if !strings.Contains(fmt.Sprint(err), "system_prompt") {
		t.Error(err)
	}
}

func TestAResultOver16KiBIsMarked(t *testing.T) {
	whole := strings.Repeat("x", maxResult)
	if cut := cutTo(whole+"x", maxResult); cutTo(whole, maxResult) != whole || len(cut) != maxResult || !strings.HasSuffix(cut, cutMark) {
		t.Errorf("%d bytes, ending %q", len(cut), cut[len(cut)-20:])
	}
}
