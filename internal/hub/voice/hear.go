package voice

import (
	"bytes"
	"context"
	"sync"
	"time"

	"comstar/internal/hub/voice/speakable"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	// maxUtterance is how long someone may go on once they have begun.
	maxUtterance = 15 * time.Second
	// maxPauses is how often one utterance is transcribed before it has ended.
	maxPauses    = 5
	captionLimit = time.Second
)

// An Utterance is what a room heard.
type Utterance struct {
	PCM []byte // none if nobody spoke
	// Text waits for the transcript, which holds only what somebody said.
	Text func(context.Context) (string, error)
}

// Hear returns at the end of one utterance. Transcribing begins at a pause before that, and lasts no longer than ctx.
func (v *Voice) Hear(ctx context.Context, room string, wait time.Duration, afterWake bool) (Utterance, error) {
	return v.hear(ctx, room, wait, afterWake, nil)
}

// hear expects these phrases, if any, in place of the skills'.
func (v *Voice) hear(ctx context.Context, room string, wait time.Duration, afterWake bool, likely []speech.Phrase) (Utterance, error) {
	limit := wait + maxUtterance
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)*3/4) // the rest is for transcribing
	}
	listening, ended := context.WithCancel(ctx)
	var early *transcript
	var following sync.WaitGroup
	following.Go(func() { early = v.followPauses(ctx, listening, room, limit, likely) })

	request := terminal.Listen{WaitMs: min(wait, limit).Milliseconds(), MaxMs: limit.Milliseconds(), AfterWake: afterWake}
	heard, err := terminal.ListenRoute.Ask(ctx, v.link(ctx, room), request)
	ended()
	following.Wait()
	if err == nil {
		err = check(heard, room, limit)
	}
	if err == nil && early != nil && bytes.Equal(early.pcm, heard.PCM) {
		return Utterance{PCM: heard.PCM, Text: early.wait}, nil
	}
	early.abandon()
	if err != nil {
		return Utterance{}, err
	}
	return Utterance{PCM: heard.PCM, Text: func(ctx context.Context) (string, error) { return v.transcribe(ctx, heard.PCM, likely) }}, nil
}

// followPauses returns the transcript begun at the last pause, if any. A terminal that reports no pauses is only slower.
func (v *Voice) followPauses(ctx, listening context.Context, room string, limit time.Duration, likely []speech.Phrase) (latest *transcript) {
	for range maxPauses {
		heard, err := terminal.PauseRoute.Ask(listening, v.link(ctx, room), terminal.None{})
		if err != nil || len(heard.PCM) == 0 || check(heard, room, limit) != nil {
			break
		}
		latest.abandon()
		latest = v.beginTranscript(ctx, heard.PCM, likely)
	}
	return latest
}

func check(heard terminal.Heard, room string, limit time.Duration) error {
	if heard.Fault != nil {
		return heard.Fault
	}
	if most := int((limit + 5*time.Second).Seconds()) * 2 * terminal.HeardRate; len(heard.PCM) > most {
		return tool.Faultf(tool.DeviceError, "the terminal in %s sent more sound than was asked for", room)
	}
	return nil
}

func (v *Voice) transcribe(ctx context.Context, pcm []byte, likely []speech.Phrase) (string, error) {
	if len(pcm) == 0 {
		return "", nil
	}
	engines, usual := v.Engines()
	if likely == nil {
		likely = usual
	}
	text, err := engines.Transcribe(ctx, pcm, likely)
	return speakable.Heard(text), err
}

// A transcript is being made in the background.
type transcript struct {
	pcm    []byte
	cancel context.CancelFunc
	done   chan struct{}
	text   string
	err    error
}

func (v *Voice) beginTranscript(ctx context.Context, pcm []byte, likely []speech.Phrase) *transcript {
	ctx, cancel := context.WithCancel(ctx)
	t := &transcript{pcm: pcm, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		defer cancel()
		t.text, t.err = v.transcribe(ctx, pcm, likely)
	}()
	return t
}

func (t *transcript) wait(ctx context.Context) (string, error) {
	defer context.AfterFunc(ctx, t.cancel)()
	<-t.done
	return t.text, t.err
}

// abandon takes nil too.
func (t *transcript) abandon() {
	if t != nil {
		t.cancel()
		<-t.done
	}
}

// Caption shows a room what it was heard to say. Nothing depends on it, so a failure is not reported.
func (v *Voice) Caption(ctx context.Context, room, heard string) {
	if heard == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, captionLimit)
	defer cancel()
	_, _ = terminal.CaptionRoute.Ask(ctx, v.link(ctx, room), terminal.Caption{Heard: heard})
}
