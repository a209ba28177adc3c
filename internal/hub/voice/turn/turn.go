// Package turn holds a spoken turn: wake word, listen, answer, speak. Start at [Host.Woken].
package turn

import (
	"context"
	"errors"
	"strings"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice/everyday"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

const (
	firstWait    = 6 * time.Second // for speech to begin
	followUpWait = 4 * time.Second
	maxFollowUps = 3
	hearLimit    = 40 * time.Second
	// answerLimit runs from the end of speech, and leaves a second of the 15 to begin saying so.
	answerLimit = 14 * time.Second
	sayLimit    = 3 * time.Minute
)

// What is said when there is no answer to give.
const (
	sayNotUnderstood = "Sorry, I did not understand that."
	sayUnknown       = "I am not sure whether that worked. Please check before you ask again."
	sayDenied        = "Sorry, I am not allowed to do that here."
	sayLate          = "Sorry, that took too long."
	sayFailed        = "Sorry, something went wrong."
	sayUnspeakable   = "I have an answer, but my voice cannot say it."
	sayPartly        = " Part of it may have been done."
)

var errNotUnderstood = errors.New("not understood")

// An exchange is one request and its answer. A turn is one, and its follow-ups.
type exchange struct {
	*Host
	talk *Talk
	room Room
	who  caller.Caller
	seen bool // who was recognised, not assumed

	warming <-chan struct{} // closed when the model's warm-up has ended

	by    string // what answered: command, skill or model
	acted bool   // the model has called something with a side effect
	final bool   // no follow-up is offered

	transcribing, thinking, calling time.Duration
}

func (h *Host) runTurn(ctx context.Context, key string) {
	var anonymous history
	for n := 0; n <= maxFollowUps && ctx.Err() == nil; n++ {
		talk := h.Talk()
		room, hasAgent := talk.Rooms[key]
		if !hasAgent {
			return
		}
		e := &exchange{Host: h, talk: talk, room: room, who: room.caller(key, room.User)}
		if talk.Chat.URL != "" {
			e.warming = talk.model(room).warm(ctx, h)
		}
		if !e.run(ctx, n == 0, &anonymous) {
			return
		}
	}
}

// run reports whether to listen for a follow-up.
func (e *exchange) run(ctx context.Context, first bool, anonymous *history) bool {
	resident, stopLooking := e.look(ctx)
	defer stopLooking()
	wait := followUpWait
	if first {
		wait = firstWait
	}
	hearing, cancel := context.WithTimeout(ctx, hearLimit)
	defer cancel()
	began := time.Now()
	pcm, err := e.Voice.Hear(hearing, e.who.Here, wait, first)
	if len(pcm) == 0 && (err == nil || !first) {
		if first {
			e.Log.Info("turn", "room", e.who.Here, "outcome", "nothing_heard", "listened", time.Since(began))
		}
		return false
	}

	ended := time.Now()
	answering, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	var text, reply string
	if err == nil {
		text, err = e.Voice.Transcribe(answering, pcm)
		e.transcribing = time.Since(ended)
	}
	if err == nil {
		if !first && len(skill.Words(text)) == 0 {
			return false // a noise
		}
		reply, err = e.answer(answering, text, resident, anonymous)
	}
	outcome := "ok"
	if err != nil {
		reply, outcome = e.explain(err, answering.Err() != nil)
	}
	e.Log.Info("turn", "room", e.who.Here, "user", e.who.User, "by", e.by, "outcome", outcome, "listened", ended.Sub(began),
		"transcribe", e.transcribing, "model", e.thinking, "tools", e.calling, "own", time.Since(ended)-e.transcribing-e.thinking)
	return e.say(ctx, reply) && err == nil && !e.final
}

func (e *exchange) answer(ctx context.Context, text string, resident func() string, anonymous *history) (string, error) {
	if user := resident(); user != "" {
		e.who, e.seen = e.room.caller(e.who.Here, user), true
	}
	if reply, open, err := e.phrase(ctx, text); !open || len(skill.Words(text)) == 0 || e.talk.Chat.URL == "" {
		return reply, err
	}
	past := anonymous
	if e.seen {
		*anonymous = history{}
		past = e.histories.of(e.who.Here, e.who.User)
	}
	reply, err := e.converse(ctx, past.recent(), text)
	if err == nil {
		past.add(text, reply)
	}
	return reply, err
}

// explain gives what to say of a failure, and its name in the log. A tool's own message may echo what was said, so it is not logged.
func (e *exchange) explain(err error, late bool) (reply, outcome string) {
	fault := tool.AsFault(err, tool.DeviceError)
	reply, outcome = sayFailed, string(fault.Code)
	if refusal, ok := errors.AsType[everyday.Refusal](err); ok {
		return string(refusal), "refused"
	}
	switch {
	case errors.Is(err, errNotUnderstood):
		return sayNotUnderstood, "not_understood"
	case fault.Code == tool.Unknown && e.by != "":
		return sayUnknown, outcome
	case fault.Code == tool.PermissionDenied:
		reply = sayDenied
	case late || fault.Code == tool.Timeout:
		reply, outcome = sayLate, string(tool.Timeout)
	case e.by == "" || e.by == "model":
		e.Log.Warn("a spoken turn failed", "room", e.who.Here, "why", err)
	}
	if e.acted {
		reply += sayPartly
	}
	return reply, outcome
}

// say reports whether the room heard it.
func (e *exchange) say(ctx context.Context, reply string) bool {
	ctx, cancel := context.WithTimeout(ctx, sayLimit)
	defer cancel()
	reply = clip(strings.TrimSpace(reply), maxReply)
	muted, err := e.Voice.Say(ctx, e.who.Here, reply)
	if err != nil {
		e.Log.Warn("a turn's reply was not all said", "room", e.who.Here, "why", err)
	}
	if fault, ok := errors.AsType[*tool.Fault](err); ok && fault.Code == tool.InvalidParams && reply != "" {
		_, _ = e.Voice.Say(ctx, e.who.Here, sayUnspeakable) // after silence, the request would be made again
	}
	return err == nil && !muted
}
