package voice

import (
	"context"
	"errors"
	"slices"

	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const maxQueued = 16 // utterances a room

// Why speech ends early.
var (
	errStopped     = tool.Faultf(tool.DeviceError, "stop_speaking ended it before it was all said")
	ErrInterrupted = tool.Faultf(tool.DeviceError, "someone in the room interrupted before it was all said")
)

// Say returns once the room has heard what is fit to say of the text, and reports whether its speaker was muted.
func (v *Voice) Say(ctx context.Context, room, text string) (muted bool, _ error) {
	sentences, err := sentencesOf(text)
	if err != nil {
		return false, err
	}
	return v.SayEach(ctx, room, sentences)
}

// SayEach is Say for sentences that are fit to say and still arriving. No other voice speaks there until the channel closes.
func (v *Voice) SayEach(ctx context.Context, room string, sentences <-chan string) (muted bool, _ error) {
	first, done := v.synthesize(ctx, sentences)
	defer done()
	return v.playAll(ctx, room, first)
}

func (v *Voice) playAll(ctx context.Context, room string, l *line) (muted bool, _ error) {
	ctx, leave, err := v.takeTurn(v.IDs.Pin(ctx, room), room)
	if err != nil {
		return false, err
	}
	defer leave()
	muted = true
	for said := 0; ; said, l = said+1, l.next {
		select {
		case <-l.made:
			if l.end {
				return muted, nil
			}
		case <-ctx.Done():
		}
		spoken, err := v.play(ctx, room, l)
		if spoken.Interrupted {
			v.Interrupt(v.IDs.Present(ctx, room)) // its event may come later than the next in line would speak
		}
		fault, _ := errors.AsType[*tool.Fault](err)
		switch {
		case stopped(ctx) != nil:
			return false, stopped(ctx)
		case said > 0 && (rpc.Unsent(err) || fault != nil): // so it is not true that nothing ran
			return false, tool.Faultf(tool.DeviceError, "only %d of its sentences were said: %s", said, err)
		case err != nil:
			return false, err
		}
		muted = muted && spoken.Muted
	}
}

// play takes a line that is made, unless ctx has ended.
func (v *Voice) play(ctx context.Context, room string, l *line) (spoken terminal.Spoken, err error) {
	if ctx.Err() != nil {
		return spoken, &rpc.NotSent{Cause: errors.New("the speech engine gave no sound in time")}
	}
	if l.err != nil {
		return spoken, tool.AsFault(l.err, tool.DeviceError)
	}
	spoken, err = terminal.SpeakRoute.Ask(ctx, v.link(ctx, room), l.clip)
	if err == nil && spoken.Fault != nil {
		err = spoken.Fault
	} else if err == nil && spoken.Cut {
		err = tool.Faultf(tool.DeviceError, "an alert cut in before it was all said")
	}
	return spoken, err
}

// stopped is nil unless Stop or Interrupt ended ctx.
func stopped(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, errStopped) || errors.Is(cause, ErrInterrupted) {
		return cause
	}
	return nil
}

// A queue lets one voice speak in a room at a time.
type queue struct {
	speaker chan struct{}
	members []*context.CancelCauseFunc
}

func (v *Voice) takeTurn(ctx context.Context, room string) (_ context.Context, leave func(), _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	id := v.IDs.Pinned(ctx, room)
	v.mu.Lock()
	if v.queues == nil {
		v.queues = map[string]*queue{}
	}
	q := v.queues[id]
	if q == nil {
		q = &queue{speaker: make(chan struct{}, 1)}
		v.queues[id] = q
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
			delete(v.queues, id)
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
	if err := stopped(ctx); err != nil {
		return nil, nil, err
	}
	return nil, nil, tool.Faultf(tool.Unavailable, "%s is busy saying other things; nothing was said", room).
		WithHint("wait, or call stop_speaking")
}

// Stop ends what a room is saying and what waits there, and counts them.
func (v *Voice) Stop(room string) int { return v.endAll(room, errStopped) }

// Interrupt is Stop for someone in the room.
func (v *Voice) Interrupt(room string) { v.endAll(room, ErrInterrupted) }

func (v *Voice) endAll(room string, why error) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	q := v.queues[v.IDs.ID(room)]
	if q == nil {
		return 0
	}
	for _, stop := range q.members {
		(*stop)(why)
	}
	return len(q.members)
}
