package turn

import (
	"context"
	"errors"
	"strings"
	"time"

	"comstar/internal/hub/voice/speakable"
	"comstar/internal/protocol/tool"
)

const endOfThought = "</think>"

var (
	errStalled = tool.Faultf(tool.Timeout, "the model stopped in the middle of its answer")
	errEnough  = errors.New("the answer is as long as may be said")
)

// A reading says one message of the model's while it is being written.
type reading struct {
	*exchange
	model *chatModel
	// progress is called at each sentence.
	progress func()
	cancel   context.CancelCauseFunc // the request

	stream  speakable.Stream
	tail    string // of the text so far, in which a mark may have begun
	opened  bool   // the text has a mark before its thoughts, so that stream hides them
	holding bool   // nothing is said until the thoughts or the message end
	held    []string

	said  []string
	size  int
	queue chan string
	hush  context.CancelFunc
}

// askAloud is ask, and says the message's sentences as they come. The first must come before ctx ends, and each other within answerLimit.
// The last before a tool call is dropped, as it tends to claim what has yet to happen.
func (e *exchange) askAloud(ctx context.Context, talk *conversation) (_ message, sentences []string, _ error) {
	asking, cancel := context.WithCancelCause(e.turn.wanted)
	defer cancel(nil)
	if err := ctx.Err(); err != nil {
		return message{}, nil, err
	}
	inTime := context.AfterFunc(ctx, func() { cancel(nil) })
	defer inTime()
	stall := time.AfterFunc(sayLimit, func() { cancel(errStalled) })
	defer stall.Stop()

	r := &reading{exchange: e, model: e.talk.model(e.room), cancel: cancel, progress: func() { inTime(); stall.Reset(answerLimit) }}
	r.holding = r.model.thinksFirst.Load()
	defer r.close()
	said, err := e.ask(asking, talk, r.write)
	if err != nil && asking.Err() != nil {
		err = context.Cause(asking)
	}
	if errors.Is(err, errEnough) {
		return message{}, r.said, nil
	}
	if err == nil && len(said.Calls) == 0 {
		r.holding = false
		r.add(append(r.held, r.stream.End()...))
	}
	return said, r.said, err
}

// write takes the next piece of text. Some models' templates open the thoughts, so that only their end is marked.
func (r *reading) write(piece string) {
	text := r.tail + piece
	r.tail = text[max(0, len(text)-len(endOfThought)+1):]
	r.opened = r.opened || strings.Contains(text, "<think>")
	if _, after, ended := strings.Cut(text, endOfThought); ended && !r.opened {
		r.model.thinksFirst.Store(true)
		r.restart()
		piece = after
	}
	r.add(r.stream.Add(piece))
}

// restart drops all that has been written, and whatever of it is being said.
func (r *reading) restart() {
	if r.hush != nil {
		r.hush()
	}
	r.close()
	r.stream, r.holding, r.held, r.said, r.size = speakable.Stream{}, false, nil, nil, 0
}

func (r *reading) add(sentences []string) {
	if r.holding {
		r.held = append(r.held, sentences...)
		return
	}
	for _, sentence := range sentences {
		r.size += len(sentence)
		if r.size > maxReply {
			r.cancel(errEnough)
			return
		}
		r.progress()
		r.said = append(r.said, sentence)
		r.open() <- sentence
	}
}

// open takes the room's speaker no sooner than there is something to say, and close gives it up before a tool may need it.
func (r *reading) open() chan<- string {
	if r.queue == nil {
		queue := make(chan string, maxReply) // so that the model never waits for the voice
		ctx, hush := context.WithCancel(r.turn.wanted)
		r.queue, r.hush = queue, hush
		r.speak(ctx, func(ctx context.Context) (bool, error) { return r.Voice.SayEach(ctx, r.turn.room, queue) })
	}
	return r.queue
}

func (r *reading) close() {
	if r.queue != nil {
		close(r.queue)
		r.queue = nil
	}
}
