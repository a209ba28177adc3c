// Package media plays the tracks that the hub sends piece by piece. Start at [Player.Take].
package media

import (
	"context"
	"errors"
	"sync"
	"time"

	"comstar/audio"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
	"comstar/internal/terminal/room"
)

const (
	maxPause        = 2 * time.Hour
	maxAnnouncement = 5 * time.Minute
)

// Why a track ends, besides a room.Interruption and the hub's own problems.
var (
	errFinished  = errors.New("it played to its end")
	errStopped   = errors.New("it was told to stop")
	errReplaced  = errors.New("something else was played")
	errAbandoned = errors.New("the hub stopped sending it")
	errForgotten = errors.New("it was paused for two hours")
	errOverlong  = errors.New("an announcement lasts at most five minutes")
	errShutDown  = errors.New("the terminal shut down")
)

// A Player has one track of music, and one announcement for which the music waits. Idle, it holds nothing.
type Player struct {
	Room  *room.Room
	Audio *audio.System

	mu           sync.Mutex
	music        *track // the latest, even if it has ended
	announcement *track
	watching     sync.WaitGroup
}

// Take serves terminal.MediaRoute.
func (p *Player) Take(ctx context.Context, piece terminal.Piece) (terminal.Taken, error) {
	t, err := p.trackOf(ctx, piece)
	if err == nil {
		err = t.take(ctx, piece, p.share())
	}
	if err != nil {
		return terminal.Taken{Fault: tool.AsFault(err, tool.DeviceError)}, nil
	}
	if !piece.First {
		return terminal.Taken{}, nil
	}
	volume, _ := p.Audio.Volume()
	return terminal.Taken{Muted: volume.Muted || volume.Percent == 0 || p.share() == 0}, nil
}

// share is how much of the usual level quiet hours leave.
func (p *Player) share() float64 {
	if state := p.Room.Snapshot(); state.IsQuiet() {
		return state.Quiet.Volume
	}
	return 1
}

func (p *Player) trackOf(ctx context.Context, piece terminal.Piece) (*track, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if piece.First {
		return p.begin(ctx, piece)
	}
	for _, t := range []*track{p.music, p.announcement} {
		if t == nil || t.id != piece.Track {
			continue
		}
		if t.title != piece.Title && t.live() {
			t.title = piece.Title
			p.show()
		}
		return t, nil
	}
	return nil, errors.New("the terminal no longer plays it")
}

// begin lets go of mu while it waits for an announcement to end.
func (p *Player) begin(ctx context.Context, piece terminal.Piece) (*track, error) {
	for p.announcement.live() {
		over := p.announcement.ctx.Done()
		p.mu.Unlock()
		select {
		case <-over:
		case <-ctx.Done():
		}
		p.mu.Lock()
		if ctx.Err() != nil {
			return nil, tool.Faultf(tool.Unavailable, "an announcement is still playing")
		}
	}
	stream, err := p.Audio.OpenStream()
	if err != nil {
		return nil, err
	}
	until := room.Stopped
	if piece.Announce {
		until = room.Addressed
	}
	playing, leave := p.Room.Playback.Join(context.WithoutCancel(ctx), until)
	t := newTrack(playing, piece, stream)
	if piece.Announce {
		p.announcement = t
		t.limit(maxAnnouncement, errOverlong)
	} else {
		p.music.close(errReplaced)
		p.music = t
	}
	p.watching.Go(func() {
		<-t.ctx.Done()
		leave()
		p.mu.Lock()
		defer p.mu.Unlock()
		t.close(nil)
		_ = p.settle() // which the status tells
	})
	_ = p.settle()
	return t, nil
}

// settle makes the music's stream and the screen follow the state. It ends music that cannot go on.
func (p *Player) settle() error {
	defer p.show()
	if !p.music.live() {
		return nil
	}
	if p.music.paused || p.announcement.live() {
		p.music.stream.Load().Pause()
		return nil
	}
	err := p.music.stream.Load().Resume()
	if err != nil {
		p.music.close(err)
	}
	return err
}

func (p *Player) show() {
	title := ""
	if p.music.live() {
		title = p.music.title
		if p.music.paused {
			title = "Paused: " + title
		}
	}
	p.Room.Update(func(s *room.State) { s.Playing = title })
}

func (p *Player) Media() terminal.Media {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.music.status()
}

// PauseMedia returns once the music is silent.
func (p *Player) PauseMedia() (terminal.Media, error) {
	return p.setPaused(func(bool) bool { return true })
}

func (p *Player) ResumeMedia() (terminal.Media, error) {
	return p.setPaused(func(bool) bool { return false })
}

// ToggleMedia is for a play/pause key.
func (p *Player) ToggleMedia() (terminal.Media, error) {
	return p.setPaused(func(paused bool) bool { return !paused })
}

func (p *Player) setPaused(change func(paused bool) bool) (terminal.Media, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := p.music
	if !t.live() {
		return t.status(), tool.Faultf(tool.Unavailable, "nothing is playing or paused").WithHint("start something with media_play")
	}
	t.paused = change(t.paused)
	t.timeout.Stop()
	if t.paused {
		t.limit(maxPause, errForgotten)
	}
	err := p.settle()
	return t.status(), err
}

// StopMedia ends any announcement too, and returns once both are silent.
func (p *Player) StopMedia() terminal.Media { return p.stop(errStopped) }

func (p *Player) stop(why error) terminal.Media {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.music.close(why)
	p.announcement.close(why)
	p.show()
	return p.music.status()
}

// Run ends what plays when ctx ends.
func (p *Player) Run(ctx context.Context) {
	<-ctx.Done()
	p.stop(errShutDown)
	p.watching.Wait()
}
