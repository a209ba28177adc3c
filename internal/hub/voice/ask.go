package voice

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice/choice"
	"comstar/internal/hub/voice/speakable"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	// askLimit is within the minute after which the MCP SDKs give up on a call.
	askLimit      = 50 * time.Second
	withdrawLimit = time.Second
	// worthRetrying is the least wait for which it listens again after a noise.
	worthRetrying = 2 * time.Second
)

var errSettled = errors.New("the terminal has settled the question")

type askArguments struct {
	Question  string   `json:"question"`
	Choices   []string `json:"choices"`
	TimeoutMs int64    `json:"timeout_ms"`
}

type askAnswer struct {
	Outcome string `json:"outcome"`
	Text    string `json:"text,omitempty"`
	Choice  string `json:"choice,omitempty"`
	Note    string `json:"note,omitempty"`
}

func (in askArguments) check() error {
	switch {
	case utf8.RuneCountInString(in.Question) > terminal.MaxQuestion || len(speakable.Sentences(in.Question)) == 0:
		return tool.Faultf(tool.InvalidParams, "question takes words to say, in up to %d characters", terminal.MaxQuestion)
	case len(in.Choices) > terminal.MaxChoices:
		return tool.Faultf(tool.InvalidParams, "choices takes up to %d", terminal.MaxChoices).WithHint("ask in two steps, or with none")
	}
	for i, label := range in.Choices {
		if strings.TrimSpace(label) == "" || utf8.RuneCountInString(label) > terminal.MaxChoiceLength {
			return tool.Faultf(tool.InvalidParams, "choices[%d] takes 1 to %d characters", i, terminal.MaxChoiceLength)
		}
		same := func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(label)) }
		if first := slices.IndexFunc(in.Choices, same); first < i {
			return tool.Faultf(tool.InvalidParams, "choices[%d] and choices[%d] are the same", first, i)
		}
	}
	return nil
}

// script is the question, and then its choices, unless it names them all or they go without saying.
func (in askArguments) script() string {
	asked := " " + choice.Key(in.Question) + " "
	unnamed := slices.ContainsFunc(in.Choices, func(label string) bool {
		key := choice.Key(label)
		return key != "yes" && key != "no" && !strings.Contains(asked, " "+key+" ")
	})
	if !unnamed {
		return in.Question
	}
	return in.Question + "\n" + strings.Join(in.Choices, "?\n") + "?"
}

// likely is for the recogniser.
func (in askArguments) likely() []speech.Phrase {
	if len(in.Choices) == 0 {
		return nil
	}
	var labels []string
	for _, label := range in.Choices {
		labels = append(labels, strings.Join(skill.Words(label), " "))
	}
	return []speech.Phrase{{labels, {"", "please"}}}
}

func (v *Voice) ask(ctx context.Context, call tool.Call, in askArguments) (askAnswer, error) {
	if err := in.check(); err != nil {
		return askAnswer{}, err
	}
	ctx = v.IDs.Pin(ctx, call.Room)
	id := v.IDs.Pinned(ctx, call.Room)
	if _, busy := v.asking.LoadOrStore(id, true); busy {
		return askAnswer{}, tool.Faultf(tool.Unavailable, "%s is being asked something else", call.Room).WithHint("ask again in a minute")
	}
	defer v.asking.Delete(id)
	limit := askLimit
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)-withdrawLimit)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	q := &question{Voice: v, askArguments: in, room: call.Room, id: terminal.QuestionID{ID: rand.Text()}}
	answer, err := q.run(ctx, limit)
	if err == nil {
		return answer, nil
	}
	fault := *tool.Explain(err, terminal.AskTool.Traits)
	if fault.Code == tool.Unavailable && q.said { // which would promise that nothing ran, and invite a repeat
		fault.Code, fault.Message = tool.DeviceError, "the question was said, but not answered: "+fault.Message
	}
	return askAnswer{}, &fault
}

// A question is one call of ask.
type question struct {
	*Voice
	askArguments
	room  string
	id    terminal.QuestionID
	posed terminal.Posed
	said  bool
}

// run lets the screen and the microphone race for the answer.
func (q *question) run(ctx context.Context, limit time.Duration) (answer askAnswer, err error) {
	link := q.link(ctx, q.room)
	q.posed, err = terminal.PoseRoute.Ask(ctx, link, terminal.Question{
		QuestionID: q.id, Text: q.Question, Choices: q.Choices, LimitMs: limit.Milliseconds(),
	})
	if err != nil {
		return answer, err
	} else if q.posed.Fault != nil {
		return answer, q.posed.Fault
	}

	open, settle := context.WithCancelCause(ctx)
	var chosen terminal.Chosen
	var watching sync.WaitGroup
	watching.Go(func() {
		chosen, _ = terminal.ChoiceRoute.Ask(open, link, q.id) // a lost link shows in the speaking or the withdrawing
		if chosen != (terminal.Chosen{}) {
			settle(errSettled)
		}
	})
	answer, err = q.converse(open)
	settle(nil)
	watching.Wait()

	if chosen == (terminal.Chosen{}) {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawLimit)
		defer cancel()
		var lost error
		chosen, lost = terminal.TakeDownRoute.Ask(last, link, q.id) // with any touch at the last moment
		if lost != nil && answer.Outcome == "no_answer" {
			return askAnswer{}, lost
		}
	}
	switch {
	case chosen.Index != nil && (*chosen.Index < 0 || *chosen.Index >= len(q.Choices)):
		return askAnswer{}, tool.Faultf(tool.DeviceError, "the terminal in %s answered with a choice that there is not", q.room)
	case chosen.Index != nil:
		return askAnswer{Outcome: "touched", Choice: q.Choices[*chosen.Index]}, nil
	case chosen.Fault != nil && answer.Text == "":
		return askAnswer{}, tool.Faultf(tool.DeviceError, "the question was cut short: %s", chosen.Fault)
	}
	return answer, err
}

// converse says the question and listens. Where that fails and the choices can be touched, it waits for that instead.
func (q *question) converse(ctx context.Context) (askAnswer, error) {
	muted, err := q.Say(ctx, q.room, q.script())
	q.said = err == nil
	switch {
	case errors.Is(err, ErrInterrupted):
		return askAnswer{Outcome: "interrupted"}, nil
	case errors.Is(err, errStopped):
		return askAnswer{}, err
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return askAnswer{}, tool.Faultf(tool.DeviceError, "the time ran out before the question was all said").WithHint("ask a shorter one")
	case muted && !q.posed.Shown:
		return askAnswer{}, tool.Faultf(tool.DeviceError, "nobody could hear the question, and there is no screen").
			WithHint("unmute the speaker with volume_mute")
	}
	answer := askAnswer{Outcome: "no_answer"}
	if muted {
		answer.Note = "the speaker is muted, so the question was only shown"
	}
	until := time.Now().Add(time.Duration(q.TimeoutMs) * time.Millisecond)
	if err == nil {
		answer.Text, err = q.hearUntil(ctx, until)
	}
	switch {
	case err == nil && answer.Text != "":
		answer.Outcome = "said"
		if i, ok := choice.Match(answer.Text, q.Choices); ok {
			answer.Choice = q.Choices[i]
		}
		return answer, nil
	case err != nil && !q.posed.Touchable:
		return askAnswer{}, err
	case err != nil:
		answer.Text, answer.Note = "", fmt.Sprintf("only a touch could answer: %s", err)
	}
	if q.posed.Touchable {
		wakeup.Sleep(ctx, time.Until(until))
	}
	return answer, nil
}

// hearUntil listens again after a noise with no words.
func (q *question) hearUntil(ctx context.Context, until time.Time) (string, error) {
	for {
		heard, err := q.hear(ctx, q.room, time.Until(until), false, q.likely())
		if err != nil || len(heard.PCM) == 0 {
			return "", err
		}
		text, err := heard.Text(ctx)
		text = speakable.Request(text)
		if err != nil || text != "" || time.Until(until) < worthRetrying {
			q.Caption(ctx, q.room, text)
			return text, err
		}
	}
}
