package voice

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/terminal"
)

// A talker says a word a second, with a pause after each. Its sound is text, which takes two seconds to transcribe.
type talker struct {
	house
	words, paused int
	finished      []string
}

func (k *talker) Link(string) terminal.Link {
	return func(ctx context.Context, path string, _, out any) error {
		words, lasts := k.words, time.Duration(k.words)*time.Second+500*time.Millisecond
		if path == terminal.PauseRoute.Path {
			k.paused++
			words, lasts = k.paused, time.Second
		}
		select {
		case <-time.After(lasts):
			out.(*terminal.Heard).PCM = []byte(strings.Repeat("la ", words))
		case <-ctx.Done():
		}
		return ctx.Err()
	}
}

func (k *talker) Transcribe(ctx context.Context, pcm []byte, _ []speech.Phrase) (string, error) {
	select {
	case <-time.After(2 * time.Second):
		k.finished = append(k.finished, string(pcm))
	case <-ctx.Done():
	}
	return string(pcm) + "(music)", ctx.Err()
}

func TestOnlyTheWholeUtteranceIsKeptOfWhatWasTranscribedEarly(t *testing.T) {
	for words, wanted := range map[int]string{1: "3s", maxPauses: "7s", maxPauses + 1: "8.5s"} {
		synctest.Test(t, func(t *testing.T) {
			k, began := &talker{words: words}, time.Now()
			v := &Voice{Rooms: k, Engines: func() (Engines, []speech.Phrase) { return k, nil }}
			heard, err := v.Hear(t.Context(), "hall", time.Second, true)
			if err != nil {
				t.Fatal(err)
			}
			text, _ := heard.Text(t.Context())
			want(t, text+" ", strings.Repeat("la ", words))
			want(t, strings.Join(k.finished, "|"), text+" ")
			want(t, time.Since(began).String(), wanted)
		})
	}
}
