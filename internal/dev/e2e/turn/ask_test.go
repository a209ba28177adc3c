package turn

import (
	"slices"
	"strings"
	"testing"

	"comstar/internal/dev/chattest"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
)

func aQuestionIsAnsweredAloud(t *testing.T) {
	coffee := pulsetest.Speech(t, "rms", "coffee please")
	k := start(t, chattest.Start(t).URL, "")
	cue := k.pulse.Record(t)
	k.client.Call("play_tone", rig.Args{"tone": "ack"}).OK()
	wait.For(t, "both notes of the tone", func() bool { return len(pulsetest.Pitches(cue.Samples())) >= 2 })
	tone := pulsetest.Pitches(cue.Stop())

	room := k.pulse.Record(t)
	answer := k.client.Go("ask", rig.Args{"question": "Would you like water or coffee?", "choices": []string{"Water", "Coffee"}, "timeout_ms": 30000})
	wait.For(t, "the question, and then the tone", func() bool {
		notes := pulsetest.Pitches(room.Samples())
		return speaks(room) && len(notes) > 2 && slices.Equal(notes[len(notes)-2:], tone)
	})
	k.feed(t, coffee)
	answer().Is(`{"outcome":"said","text":"coffee please","choice":"Coffee"}`)
}

func TestAClientThatTakesAnUtteranceAnswersInTheHubsPlace(t *testing.T) {
	t.Parallel()
	const request = "turn on the porch lights"
	speech := pulsetest.Speech(t, "rms", request)
	k := start(t, chattest.Start(t).URL, recogniser(t, request))
	var page struct {
		Cursor string
		Events []struct{ Type, Detail string }
	}
	k.client.Call("wait_for_event", rig.Args{"timeout_ms": 0, "utterances": true}).OK().Decode(&page)
	began := page.Cursor
	k.wake(t, k.pulse.Record(t))
	k.client.Call("wait_for_event", rig.Args{"timeout_ms": 0}).OK().Decode(&page)
	next := k.client.Go("wait_for_event", rig.Args{"after": page.Cursor, "utterances": true})
	k.feed(t, speech)
	next().OK().Decode(&page)
	if len(page.Events) != 1 || page.Events[0].Type != "utterance" || page.Events[0].Detail != request {
		t.Errorf("the events are %v", page.Events)
	}
	k.hub.WaitLog(`by=client outcome=ok`)

	other := k.hub.Connect("/mcp", k.hub.Token("other")).Call("wait_for_event", rig.Args{"after": began, "utterances": true}).OK()
	if seen := string(other.Body) + k.hub.Run("operations").OK() + k.hub.Log() + k.terminal.Log(); strings.Contains(seen, "porch") ||
		strings.Contains(seen, "set_state") {
		t.Errorf("the request was shared, logged or carried out:\n%s", seen)
	}
}
