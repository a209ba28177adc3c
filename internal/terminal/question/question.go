// Package question holds the hub's question on the screen, and takes the touch that answers it.
package question

import (
	"context"
	"sync"
	"time"
	"unicode/utf8"

	"comstar/audio"
	"comstar/display"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/room"
	"comstar/internal/terminal/screen"
)

const (
	longest = time.Minute
	// maxHeadline is the longest question, in characters, that is set as large as a title.
	maxHeadline = 60
	// settle keeps a finger that was already on its way from answering a question that nobody has read.
	settle = 400 * time.Millisecond
)

// A Board holds one question at a time.
type Board struct {
	Room      *room.Room
	Screen    *screen.Screen
	Audio     *audio.System
	Touchable func() bool

	mu     sync.Mutex
	latest *question
}

type question struct {
	id     string
	card   *display.Card
	shown  bool
	since  time.Time
	chosen *int // guarded by the board's lock
}

// Pose serves terminal.PoseRoute. It refuses a question that nobody could answer.
func (b *Board) Pose(_ context.Context, in terminal.Question) (terminal.Posed, error) {
	return b.pose(in), nil
}

func (b *Board) pose(in terminal.Question) terminal.Posed {
	state := b.Room.Snapshot()
	if fault := obstacle(state); fault != nil {
		return terminal.Posed{Fault: fault}
	}
	if state.Listening != nil && state.Listening.Stop != nil {
		return terminal.Posed{Fault: tool.Faultf(tool.Unavailable, "the terminal is listening to someone").WithHint("ask in a few seconds")}
	}
	shown := b.Screen.Draw() == nil
	touchable := shown && len(in.Choices) > 0 && b.Touchable()
	if err := b.deaf(state); err != nil && !touchable {
		return terminal.Posed{Fault: tool.AsFault(err, tool.DeviceError)}
	}
	q := &question{id: in.ID, card: cardOf(in), shown: shown, since: time.Now()}
	b.mu.Lock()
	b.latest = q
	b.mu.Unlock()
	if shown {
		if err := b.Screen.PutCard(q.card, min(time.Duration(in.LimitMs)*time.Millisecond, longest)); err != nil {
			b.Screen.TakeDown(q.card)
			return terminal.Posed{Fault: tool.AsFault(err, tool.DeviceError)}
		}
	}
	return terminal.Posed{Shown: shown, Touchable: touchable}
}

func cardOf(in terminal.Question) *display.Card {
	if utf8.RuneCountInString(in.Text) > maxHeadline {
		return &display.Card{Text: in.Text, Choices: in.Choices}
	}
	return &display.Card{Title: in.Text, Choices: in.Choices}
}

// obstacle is what rules out any question.
func obstacle(state room.State) *tool.Fault {
	switch {
	case state.Asleep:
		return tool.Faultf(tool.Unavailable, "the terminal is asleep").WithHint("call sleep_exit first")
	case len(state.Alerts) > 0:
		return tool.Faultf(tool.Unavailable, "an alert has the room").WithHint("ask once it is cleared")
	case state.Ringing(): // it covers the buttons, and "stop" would be taken for the answer
		return tool.Faultf(tool.Unavailable, "a timer is ringing").WithHint("ask once someone has stopped it, or call timer_cancel")
	}
	return nil
}

func (b *Board) deaf(state room.State) error {
	if err := state.ListenBlocked(); err != nil {
		return err
	}
	if mic := b.Audio.Status().Mic; !mic.OK {
		return tool.Faultf(tool.DeviceError, "no microphone: %s", mic.Problem).WithHint("without one, a question needs choices and a touchscreen")
	}
	return nil
}

// find is nil once the question has been replaced.
func (b *Board) find(id string) *question {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.latest == nil || b.latest.id != id {
		return nil
	}
	return b.latest
}

// Choice serves terminal.ChoiceRoute.
func (b *Board) Choice(ctx context.Context, in terminal.QuestionID) (terminal.Chosen, error) {
	for q := b.find(in.ID); q != nil && ctx.Err() == nil; {
		state, changed := b.Room.Subscribe()
		if obstacle(state) != nil || q.shown && state.Card != q.card {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return b.Withdraw(ctx, in)
}

// Withdraw serves terminal.TakeDownRoute.
func (b *Board) Withdraw(_ context.Context, in terminal.QuestionID) (terminal.Chosen, error) {
	q := b.find(in.ID)
	if q == nil {
		return terminal.Chosen{}, nil
	}
	b.Screen.TakeDown(q.card)
	b.mu.Lock()
	defer b.mu.Unlock()
	if q.chosen != nil {
		return terminal.Chosen{Index: q.chosen}, nil
	}
	return terminal.Chosen{Fault: obstacle(b.Room.Snapshot())}, nil
}

// Tap takes a touch in the panel's coordinates, and reports whether a question was up. One beside the choices does nothing.
func (b *Board) Tap(x, y float64) (taken bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.latest
	if q == nil || b.Room.Snapshot().Card != q.card {
		return false
	}
	if index, hit := b.Screen.Display.ChoiceAt(q.card, x, y); hit && time.Since(q.since) >= settle {
		q.chosen = &index
		b.Screen.TakeDown(q.card)
	}
	return true
}
