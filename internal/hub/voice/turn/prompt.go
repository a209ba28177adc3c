package turn

import (
	"cmp"
	"context"
	"errors"
	"time"

	"comstar/internal/hub/voice"
	"comstar/internal/protocol/caller"
	"comstar/internal/protocol/tool"
)

const (
	// promptWait is how long a prompt waits for the room's conversation to end.
	promptWait = time.Minute
	// promptLimit is for the model's first sentence. Nobody is waiting, and a model that has been idle all night has to load.
	promptLimit = 2 * time.Minute
)

// Prompt has an agent answer text aloud in the room who.Here, as if who had said it. The wake word and "stop" interrupt it.
// It listens for no reply, and says nothing of a failure. After UNAVAILABLE, nothing has been done or said.
func (h *Host) Prompt(ctx context.Context, who caller.Caller, agent Room, text string) (muted bool, _ error) {
	ctx = h.IDs.Pin(ctx, who.Here)
	t, err := h.awaitSilence(ctx, who.Here)
	if err != nil {
		return false, err
	}
	defer h.release(t)
	e := &exchange{Host: h, turn: t, talk: h.Talk(), room: agent, who: who}
	e.warming = e.talk.model(agent).warm(ctx, h)
	inTime, cancel := context.WithTimeout(ctx, promptLimit)
	defer cancel()
	_, err = e.converse(inTime, nil, text)
	late := inTime.Err() != nil && ctx.Err() == nil
	heard := e.finishSpeaking()
	if e.speaking != nil {
		err = cmp.Or(err, e.speaking.err)
	}
	switch {
	case errors.Is(context.Cause(t.wanted), voice.ErrInterrupted):
		return false, voice.ErrInterrupted
	case err == nil && (heard || ctx.Err() == nil):
		return !heard, nil
	case ctx.Err() != nil:
		return false, tool.Faultf(tool.Unknown, "the hub stopped while the agent answered")
	case late && e.speaking == nil:
		return false, tool.Faultf(tool.Timeout, "the model did not begin its answer in %s", promptLimit).WithHint("run `comstar doctor`")
	}
	fault := *tool.AsFault(err, tool.DeviceError)
	if fault.Code == tool.Unavailable && (e.acted || e.speaking != nil) {
		fault.Code = tool.DeviceError
	}
	return false, &fault
}

// awaitSilence returns the room's turn once no other is held there.
func (h *Host) awaitSilence(ctx context.Context, room string) (*turn, error) {
	patience := time.After(promptWait)
	for {
		t, mine := h.claim(ctx, room)
		switch {
		case mine:
			return t, nil
		case t == nil:
			return nil, tool.Faultf(tool.Unavailable, "the hub is starting or stopping")
		}
		select {
		case <-t.ended:
		case <-patience:
			return nil, tool.Faultf(tool.Unavailable, "someone is talking to %s", room)
		case <-ctx.Done():
			return nil, tool.Faultf(tool.Unavailable, "the hub is stopping")
		}
	}
}

// claim returns the room's turn, which is a new one if there was none, or nil unless Run is running.
func (h *Host) claim(ctx context.Context, room string) (t *turn, mine bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.latest[room]; t != nil || h.start == nil {
		return t, false
	}
	t = newTurn(ctx, room)
	t.listening.Store(false)
	h.latest[room] = t
	h.turns.Add(1)
	return t, true
}

func (h *Host) release(t *turn) {
	h.forget(t)
	h.turns.Done()
}
