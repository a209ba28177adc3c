package voice

import (
	"context"
	"sync"
	"unicode/utf8"

	"comstar/internal/hub/voice/speakable"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const maxText = 2000 // characters

// A line is one sentence's sound, and leads to the next. Lines are made while the first are played, and once for all rooms.
type line struct {
	made chan struct{} // read the rest after it closes
	clip terminal.Clip
	err  error
	next *line
	end  bool // it only marks that there is no more
}

// sentencesOf gives what is fit to say of a whole text.
func sentencesOf(text string) (<-chan string, error) {
	if utf8.RuneCountInString(text) > maxText {
		return nil, tool.Faultf(tool.InvalidParams, "text takes 1 to %d characters", maxText)
	}
	all := speakable.Sentences(text)
	if len(all) == 0 {
		return nil, tool.Faultf(tool.InvalidParams, "text has no word to say").
			WithHint("write plain sentences; code, addresses and emoji are left out")
	}
	sentences := make(chan string, len(all))
	for _, sentence := range all {
		sentences <- sentence
	}
	close(sentences)
	return sentences, nil
}

// synthesize starts making the sound. Call done once no room needs it.
func (v *Voice) synthesize(ctx context.Context, sentences <-chan string) (first *line, done func()) {
	engines, _ := v.Engines()
	ctx, cancel := context.WithCancel(ctx)
	first = &line{made: make(chan struct{})}
	var making sync.WaitGroup
	making.Go(func() {
		for l := first; l != nil; l = l.next {
			l.fill(ctx, engines, sentences)
		}
	})
	return first, func() { cancel(); making.Wait() }
}

func (l *line) fill(ctx context.Context, engines Engines, sentences <-chan string) {
	defer close(l.made)
	select {
	case <-ctx.Done():
		l.err = ctx.Err()
	case sentence, more := <-sentences:
		if !more {
			l.end = true
			return
		}
		l.clip, l.err = engines.Say(ctx, sentence)
		l.clip.Text = sentence
	}
	if l.err == nil {
		l.next = &line{made: make(chan struct{})}
	}
}
