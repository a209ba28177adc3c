// Package recite speaks the pairing code of a terminal that has no screen. It joins recorded words, so it needs no speech engine.
package recite

import (
	"context"
	"embed"
	"strings"
	"time"

	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/terminal"
	"comstar/internal/terminal/room"
)

//go:generate ./record
//go:embed words
var words embed.FS

const (
	rate = 16000
	// A code is spoken at most this often in one run of the bridge, and each pause is longer by pauseStep: about 25 minutes in all.
	recitals  = 10
	pauseStep = 30 * time.Second
	// settle gives a screen the time to appear.
	settle = 5 * time.Second
)

// A Reciter speaks only while a hub could take the code, and never in quiet hours.
type Reciter struct {
	Room   *room.Room
	Needed func() bool // there is a speaker, and no screen
	Speak  func(context.Context, terminal.Clip) (terminal.Spoken, error)
}

// Run returns once ctx has ended.
func (r *Reciter) Run(ctx context.Context) {
	var code string
	var spoken int
	for ctx.Err() == nil {
		state, changed := r.Room.Subscribe()
		if state.Link.Code != code {
			code, spoken = state.Link.Code, 0
		}
		if code == "" || spoken == recitals {
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		if wakeup.Sleep(ctx, settle) && r.due(code) {
			_, _ = r.Speak(ctx, clip(code)) // the doctor reports a speaker's faults
			spoken++
			wakeup.Sleep(ctx, time.Duration(spoken)*pauseStep)
		}
	}
}

func (r *Reciter) due(code string) bool {
	state := r.Room.Snapshot()
	return state.Link.Code == code && state.Link.HubFound && !state.Asleep && !state.IsQuiet() && r.Needed()
}

// clip says the code twice, slowly enough to write down.
func clip(code string) terminal.Clip {
	const digitPause, groupPause = 300 * time.Millisecond, time.Second
	var pcm []byte
	say := func(word string, pause time.Duration) {
		sound, _ := words.ReadFile("words/" + word + ".pcm")
		pcm = append(append(pcm, sound...), make([]byte, 2*(rate*pause/time.Second))...)
	}
	for _, opening := range []string{"intro", "again"} {
		say(opening, groupPause)
		for group := range strings.SplitSeq(code, "-") {
			say(group[0:1], digitPause)
			say(group[1:2], digitPause)
			say(group[2:3], groupPause)
		}
	}
	return terminal.Clip{Rate: rate, PCM: pcm}
}
