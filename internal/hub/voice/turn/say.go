package turn

import (
	"context"
	"errors"
	"strings"

	"comstar/internal/hub/voice"
	"comstar/internal/hub/voice/speakable"
	"comstar/internal/protocol/tool"
)

// A saying is one thing that an exchange says, in the background.
type saying struct {
	done  chan struct{}
	heard bool  // all of it, aloud; read it after done
	err   error // likewise
}

func (e *exchange) say(reply string) {
	reply = clip(strings.TrimSpace(reply), maxReply)
	e.speak(e.turn.wanted, func(ctx context.Context) (bool, error) { return e.Voice.Say(ctx, e.turn.room, reply) })
}

// speak does not block. What it is given is said after what it was given before.
func (e *exchange) speak(ctx context.Context, say func(context.Context) (muted bool, _ error)) {
	before, s := e.speaking, &saying{done: make(chan struct{})}
	e.speaking = s
	go func() {
		defer close(s.done)
		if before != nil {
			<-before.done
		}
		if ctx.Err() == nil {
			s.heard, s.err = e.utter(ctx, say)
		}
	}()
}

func (e *exchange) utter(ctx context.Context, say func(context.Context) (muted bool, _ error)) (heard bool, _ error) {
	limited, cancel := context.WithTimeout(ctx, sayLimit)
	defer cancel()
	muted, err := say(limited)
	switch {
	case errors.Is(err, voice.ErrInterrupted):
		e.turn.interrupt(err)
	case err != nil && ctx.Err() == nil:
		e.Log.Warn("a turn's reply was not all said", "room", e.turn.room, "why", err)
	}
	if fault, ok := errors.AsType[*tool.Fault](err); ok && fault.Code == tool.InvalidParams {
		_, _ = e.Voice.Say(limited, e.turn.room, sayUnspeakable) // after silence, the request would be made again
	}
	return err == nil && !muted, err
}

// finishSpeaking reports whether the room heard the last thing said.
func (e *exchange) finishSpeaking() bool {
	if e.speaking == nil {
		return false
	}
	<-e.speaking.done
	return e.speaking.heard
}

// asks reports whether a reply ends in a question.
func asks(reply string) bool {
	sentences := speakable.Sentences(reply)
	return len(sentences) > 0 && speakable.Asks(sentences[len(sentences)-1])
}
