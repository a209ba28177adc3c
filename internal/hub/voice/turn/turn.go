// Package turn holds a spoken turn: wake word, listen, answer, speak. Start at [Host.Woken].
package turn

import (
	"context"
	"errors"
	"time"

	"comstar/internal/hub/skill"
	"comstar/internal/hub/voice"
	"comstar/internal/hub/voice/everyday"
	"comstar/internal/hub/voice/speakable"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

const (
	speechWait   = 6 * time.Second // for speech to begin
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
	sayNoGuests      = "Sorry, guests may not do that. To see how to allow it, run comstar doctor on the hub."
	sayAlone         = "For a lock or an alarm, please say only the command."
	sayLate          = "Sorry, that took too long."
	sayFailed        = "Sorry, something went wrong."
	sayUnspeakable   = "I have an answer, but my voice cannot say it."
	sayPartly        = " Part of it may have been done."
)

var (
	errNotUnderstood = errors.New("not understood")
	errOtherRoom     = errors.New("another room answers")
)

// An exchange is one request and its answer.
type exchange struct {
	*Host
	turn *turn
	talk *Talk
	room Room
	who  caller.Caller
	seen bool // who was recognised, not assumed

	warming <-chan struct{} // closed when the model's warm-up has ended

	heard []string // the request's words, with any wake word and courtesies

	by    string // what answered: command, skill, model or client
	acted bool   // the model has called something with a side effect
	final bool   // no follow-up is offered

	speaking *saying // the latest

	transcribing, thinking, calling time.Duration
}

func (h *Host) runTurn(ctx context.Context, t *turn) {
	for n := 0; n <= maxFollowUps && t.wanted.Err() == nil; n++ {
		talk := h.Talk()
		room, hasTurns := h.roomFor(talk, t.room)
		if !hasTurns {
			return
		}
		e := &exchange{Host: h, turn: t, talk: talk, room: room, who: room.caller(t.room, room.User)}
		if e.hasModel() {
			e.warming = talk.model(room).warm(ctx, h)
		}
		if !e.run(ctx, n == 0) {
			return
		}
	}
}

func (e *exchange) hasModel() bool { return e.talk.Chat.URL != "" && !e.room.unlisted }

// run reports whether the room was asked a question.
func (e *exchange) run(ctx context.Context, first bool) bool {
	resident, stopLooking := e.look(ctx)
	defer stopLooking()
	entry := e.contest.enter(e.who.Here)
	defer entry.leave()

	hearing, cancel := context.WithTimeout(e.turn.wanted, hearLimit)
	defer cancel()
	began := time.Now()
	e.turn.listening.Store(true)
	heard, err := e.Voice.Hear(hearing, e.who.Here, speechWait, first)
	e.turn.listening.Store(false)
	entry.heard(heard.PCM)
	if len(heard.PCM) == 0 && (err == nil || !first) {
		if first {
			e.Log.Info("turn", "room", e.who.Here, "outcome", "nothing_heard", "listened", time.Since(began))
		}
		return false
	}

	ended := time.Now()
	inTime, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	var text, reply string
	if err == nil {
		text, err = e.request(heard, entry)
	}
	if err == nil {
		if !first && text == "" {
			return false // a noise
		}
		e.turns.Go(func() { e.Voice.Caption(ctx, e.turn.room, text) })
		if first && text != "" && e.Clients != nil && e.Clients.Offer(e.turn.wanted, e.turn.room, text) {
			e.by = "client"
		} else if err = e.turn.wanted.Err(); err == nil {
			reply, err = e.answer(inTime, text, resident)
		}
	}
	outcome := "ok"
	if err != nil {
		reply, outcome = e.explain(err, inTime.Err() != nil)
	}
	e.Log.Info("turn", "room", e.who.Here, "user", e.who.User, "by", e.by, "outcome", outcome, "listened", ended.Sub(began),
		"transcribe", e.transcribing, "model", e.thinking, "tools", e.calling, "own", time.Since(ended)-e.transcribing-e.thinking)
	if reply != "" && (err != nil || e.by != "model") { // the model's was said as it came
		e.say(reply)
	}
	return e.finishSpeaking() && !e.final && asks(reply)
}

// request returns the words, once they are this room's to answer.
func (e *exchange) request(heard voice.Utterance, entry *entry) (string, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(e.turn.wanted, answerLimit)
	defer cancel()
	text, err := heard.Text(ctx)
	e.transcribing = time.Since(began)
	e.heard, text = skill.Words(text), speakable.Request(text)
	if !entry.wins(ctx, skill.Words(text)) {
		return "", errOtherRoom
	}
	if err != nil {
		return "", err
	}
	e.turn.awaitPrevious()
	return text, ctx.Err()
}

func (e *exchange) answer(ctx context.Context, text string, resident func() string) (string, error) {
	if user := resident(); user != "" {
		e.who, e.seen = e.room.caller(e.who.Here, user), true
	}
	if reply, open, err := e.phrase(ctx, text); !open || len(skill.Words(text)) == 0 || !e.hasModel() {
		return reply, err
	}
	past := &e.turn.anonymous
	if e.seen {
		e.turn.anonymous = history{}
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
	case errors.Is(err, errOtherRoom):
		return "", "other_room"
	case errors.Is(err, errNotUnderstood):
		return sayNotUnderstood, "not_understood"
	case fault.Code == tool.Unknown && e.by != "":
		return sayUnknown, outcome
	case errors.Is(context.Cause(e.turn.wanted), voice.ErrInterrupted):
		return "", "interrupted"
	case fault.Code == tool.PermissionDenied && e.room.unlisted && e.by == "command":
		reply = sayNoGuests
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
