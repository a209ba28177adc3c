package voice

import (
	"context"
	"errors"
	"slices"
	"sync"
	"unicode/utf8"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	maxText   = 2000 // characters
	maxQueued = 16   // utterances a room
)

var errStopped = tool.Faultf(tool.DeviceError, "stop_speaking ended it before it was all said")

// A script is an utterance's sound, made a sentence at a time while the first are played, and once for all rooms.
type script []*line

type line struct {
	made chan struct{}
	clip terminal.Clip
	err  error
}

// synthesize starts making the sound. Call done once no room needs it.
func (v *Voice) synthesize(ctx context.Context, text string) (_ script, done func(), _ error) {
	texts := sentences(text)
	if len(texts) == 0 || utf8.RuneCountInString(text) > maxText {
		return nil, nil, tool.Faultf(tool.InvalidParams, "text takes 1 to %d characters, with at least one word", maxText)
	}
	var s script
	for range texts {
		s = append(s, &line{made: make(chan struct{})})
	}
	engines, _ := v.Engines()
	ctx, cancel := context.WithCancel(ctx)
	var making sync.WaitGroup
	making.Go(func() {
		var err error
		for i, l := range s {
			if err == nil {
				l.clip, err = engines.Say(ctx, texts[i])
			}
			l.err = err
			close(l.made)
		}
	})
	return s, func() { cancel(); making.Wait() }, nil
}

// Say returns once the room has heard the text, and reports whether its speaker was muted.
func (v *Voice) Say(ctx context.Context, room, text string) (muted bool, _ error) {
	s, done, err := v.synthesize(ctx, text)
	if err != nil {
		return false, err
	}
	defer done()
	return v.playAll(ctx, room, s)
}

func (v *Voice) playAll(ctx context.Context, room string, s script) (muted bool, _ error) {
	ctx, leave, err := v.takeTurn(ctx, room)
	if err != nil {
		return false, err
	}
	defer leave()
	muted = true
	for i, l := range s {
		spoken, err := v.play(ctx, room, l)
		unsent := rpc.Unsent(err)
		fault, _ := errors.AsType[*tool.Fault](err)
		switch {
		case errors.Is(context.Cause(ctx), errStopped):
			return false, errStopped
		case i > 0 && (unsent || fault != nil): // so it is not true that nothing ran
			return false, tool.Faultf(tool.DeviceError, "only %d of %d sentences were said: %s", i, len(s), err)
		case err != nil:
			return false, err
		}
		muted = muted && spoken.Muted
	}
	return muted, nil
}

func (v *Voice) play(ctx context.Context, room string, l *line) (spoken terminal.Spoken, err error) {
	select {
	case <-l.made:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return spoken, &rpc.NotSent{Cause: errors.New("the speech engine gave no sound in time")}
	}
	if l.err != nil {
		return spoken, tool.AsFault(l.err, tool.DeviceError)
	}
	spoken, err = terminal.SpeakRoute.Ask(ctx, v.Rooms.Link(room), l.clip)
	if err == nil && spoken.Fault != nil {
		err = spoken.Fault
	} else if err == nil && spoken.Cut {
		err = tool.Faultf(tool.DeviceError, "an alert cut in before it was all said")
	}
	return spoken, err
}

// A queue lets one voice speak in a room at a time.
type queue struct {
	speaker chan struct{}
	members []*context.CancelCauseFunc
}

func (v *Voice) takeTurn(ctx context.Context, room string) (_ context.Context, leave func(), _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	v.mu.Lock()
	if v.queues == nil {
		v.queues = map[string]*queue{}
	}
	q := v.queues[room]
	if q == nil {
		q = &queue{speaker: make(chan struct{}, 1)}
		v.queues[room] = q
	}
	q.members = append(q.members, &stop)
	full := len(q.members) > maxQueued
	v.mu.Unlock()
	quit := func() {
		stop(nil)
		v.mu.Lock()
		defer v.mu.Unlock()
		q.members = slices.DeleteFunc(q.members, func(m *context.CancelCauseFunc) bool { return m == &stop })
		if len(q.members) == 0 {
			delete(v.queues, room)
		}
	}
	if !full {
		select {
		case q.speaker <- struct{}{}:
			return ctx, func() { quit(); <-q.speaker }, nil // quit waits for a Stop to reach the next in line
		case <-ctx.Done():
		}
	}
	defer quit()
	if errors.Is(context.Cause(ctx), errStopped) {
		return nil, nil, errStopped
	}
	return nil, nil, tool.Faultf(tool.Unavailable, "%s is busy saying other things; nothing was said", room).
		WithHint("wait, or call stop_speaking")
}

// Stop ends what a room is saying and what waits there, and counts them.
func (v *Voice) Stop(room string) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	q := v.queues[room]
	if q == nil {
		return 0
	}
	for _, stop := range q.members {
		(*stop)(errStopped)
	}
	return len(q.members)
}
