package voice

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/hub/voice/events"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

// A parlour is a terminal that takes 2 s to say a sentence and 1 s to hear one, and an engine whose sound is its text.
type parlour struct {
	posed   terminal.Posed
	spoken  terminal.Spoken
	deaf    *tool.Fault
	replies []string
	chosen  terminal.Chosen
	after   time.Duration // when chosen comes
	budget  time.Duration

	said []string
	up   bool
}

func (*parlour) Keys() []string { return []string{"parlour"} }

func (*parlour) Say(context.Context, string) (terminal.Clip, error) { return terminal.Clip{}, nil }

func (*parlour) Transcribe(_ context.Context, pcm []byte, _ []speech.Phrase) (string, error) {
	return string(pcm), nil
}

func (p *parlour) Link(string) terminal.Link {
	return func(ctx context.Context, path string, request, response any) error {
		switch path {
		case terminal.PoseRoute.Path:
			*response.(*terminal.Posed), p.up = p.posed, p.posed.Fault == nil
		case terminal.TakeDownRoute.Path:
			p.up = false
		case terminal.ChoiceRoute.Path:
			if wakeup.Sleep(ctx, cmp.Or(p.after, time.Hour)) {
				*response.(*terminal.Chosen), p.up = p.chosen, false
			}
		case terminal.SpeakRoute.Path:
			p.said = append(p.said, request.(terminal.Clip).Text)
			wakeup.Sleep(ctx, 2*time.Second)
			*response.(*terminal.Spoken) = p.spoken
		case terminal.ListenRoute.Path:
			p.listen(ctx, request.(terminal.Listen), response.(*terminal.Heard))
		}
		return ctx.Err()
	}
}

func (p *parlour) listen(ctx context.Context, request terminal.Listen, heard *terminal.Heard) {
	switch {
	case p.deaf != nil:
		heard.Fault = p.deaf
	case len(p.replies) == 0:
		wakeup.Sleep(ctx, time.Duration(request.WaitMs)*time.Millisecond)
	default:
		wakeup.Sleep(ctx, time.Second)
		heard.PCM, p.replies = []byte(p.replies[0]), p.replies[1:]
	}
}

func (p *parlour) voice() *Voice {
	return &Voice{Rooms: p, Engines: func() (Engines, []speech.Phrase) { return p, nil }}
}

func askIn(ctx context.Context, v *Voice, arguments string) string {
	began := time.Now()
	result, err := v.Tools().Call(ctx, tool.Call{Tool: "ask", Room: "parlour", Arguments: json.RawMessage(arguments)})
	if err != nil {
		return fmt.Sprint(time.Since(began), " ", tool.Explain(err, tool.Traits{}).Code)
	}
	return fmt.Sprint(time.Since(began), " ", string(result.Parts().Structured))
}

const teaOrCoffee = `{"question":"Tea or coffee?","choices":["Tea","Coffee"]}`

func TestHowAQuestionEnds(t *testing.T) {
	touchable, coffee := terminal.Posed{Shown: true, Touchable: true}, terminal.Chosen{Index: new(1)}
	muted, asleep := tool.Faultf(tool.DeviceError, "muted"), tool.Faultf(tool.Unavailable, "asleep")
	for _, c := range []struct {
		name string
		room parlour
		want string
	}{
		{"a choice", parlour{replies: []string{"Tea, please."}}, `3s {"outcome":"said","text":"Tea, please.","choice":"Tea"}`},
		{"other words", parlour{replies: []string{"Not tea."}}, `3s {"outcome":"said","text":"Not tea."}`},
		{"a cough first", parlour{replies: []string{"[cough]", "Okay Nabu, tea"}}, `4s {"outcome":"said","text":"tea","choice":"Tea"}`},
		{"silence", parlour{posed: touchable}, `12s {"outcome":"no_answer"}`},
		{"a short budget", parlour{posed: touchable, budget: 9 * time.Second}, `8s {"outcome":"no_answer"}`},
		{"no time to say it", parlour{budget: 2 * time.Second}, `1s DEVICE_ERROR`},
		{"a touch during the speech", parlour{posed: touchable, chosen: coffee, after: time.Second}, `1s {"outcome":"touched","choice":"Coffee"}`},
		{
			"a touch while muted", parlour{posed: touchable, deaf: muted, chosen: coffee, after: 9 * time.Second},
			`9s {"outcome":"touched","choice":"Coffee"}`,
		},
		{"muted, and no touch", parlour{posed: touchable, deaf: muted}, `12s {"outcome":"no_answer","note":"only a touch could answer: muted"}`},
		{"muted meanwhile", parlour{deaf: muted}, `2s DEVICE_ERROR`},
		{"someone else listens first", parlour{deaf: tool.Faultf(tool.Unavailable, "busy")}, `2s DEVICE_ERROR`},
		{"asleep", parlour{posed: terminal.Posed{Fault: asleep}}, `0s UNAVAILABLE`},
		{"asleep meanwhile", parlour{chosen: terminal.Chosen{Fault: asleep}, after: 5 * time.Second}, `5s DEVICE_ERROR`},
		{"the wake word", parlour{spoken: terminal.Spoken{Interrupted: true}}, `2s {"outcome":"interrupted"}`},
		{"neither heard nor shown", parlour{spoken: terminal.Spoken{Muted: true}}, `2s DEVICE_ERROR`},
		{"a choice that there is not", parlour{chosen: terminal.Chosen{Index: new(2)}, after: time.Second}, `1s DEVICE_ERROR`},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(c.room.budget, time.Hour))
				defer cancel()
				want(t, askIn(ctx, c.room.voice(), teaOrCoffee), c.want)
				if c.room.up {
					t.Error("the question is still up")
				}
			})
		})
	}
}

func TestAQuestionsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &parlour{posed: terminal.Posed{Shown: true, Touchable: true}}
		v := p.voice()
		ask := func(question string, choices ...string) string {
			arguments, _ := json.Marshal(askArguments{question, choices, 100})
			return askIn(t.Context(), v, string(arguments))
		}
		longest := strings.Repeat("é", terminal.MaxChoiceLength)
		want(t, ask("Which?", "a", "b", "c", "d", "e", longest), `14.1s {"outcome":"no_answer"}`)
		want(t, strings.Join(p.said, " "), "Which? a? b? c? d? e? "+longest+"?")
		want(t, ask(strings.Repeat("é", terminal.MaxQuestion), "Yes", "No"), `4.1s {"outcome":"no_answer"}`)
		for _, refused := range [][]string{
			{strings.Repeat("é", terminal.MaxQuestion+1)}, {" ?"}, {"Which?", longest + "é"}, {"Which?", " "}, {"Which?", "Tea", "tea "},
			{"Which?", "a", "b", "c", "d", "e", "f", "g"},
		} {
			want(t, ask(refused[0], refused[1:]...), "0s INVALID_PARAMS")
		}
		want(t, askIn(t.Context(), v, `{"question":"Which?","choices":[1]}`), "0s INVALID_PARAMS")

		go func() {
			time.Sleep(time.Second)
			want(t, ask("And this?"), "0s UNAVAILABLE")
		}()
		want(t, askIn(t.Context(), v, `{"question":"`+strings.Repeat("Well now? ", 15)+`","timeout_ms":30000}`), `50s {"outcome":"no_answer"}`)
	})
}

func TestUtterancesAreOnlyForTokensThatMayListen(t *testing.T) {
	v := &Voice{Events: events.New(), MayListen: func(who caller.Caller) bool { return who.Token != "deaf" }}
	for _, who := range []caller.Caller{{Token: "deaf"}, {Token: "voice:hall", Here: "hall"}} {
		_, err := v.waitForEvent(t.Context(), tool.Call{Caller: who, Room: "hall"}, waitArguments{Utterances: true})
		if fault, _ := errors.AsType[*tool.Fault](err); fault == nil || fault.Code != tool.PermissionDenied || v.Events.Attended("hall") {
			t.Errorf("%s: %v", who.Token, err)
		}
	}
}
