package media

import (
	"context"
	"errors"
	"fmt"
	"time"

	"comstar/internal/hub/fetch"
	"comstar/internal/platform/wakeup"
	"comstar/internal/protocol/rpc"
	"comstar/internal/protocol/terminal"
	"comstar/internal/protocol/tool"
)

const (
	partBytes  = 2 * terminal.MediaRate / 4 // a quarter of a second
	partsAhead = 16
	// heartbeat keeps the terminal waiting through a stall, and lets it say that the track is over.
	heartbeat   = time.Second
	resendAfter = 250 * time.Millisecond
)

// A part is decoded sound. Only the last has less than partBytes.
type part struct {
	pcm   []byte
	title string
}

// A sender takes one track to a terminal.
type sender struct {
	link     terminal.Link
	track    string
	announce bool
	parts    chan part
	failure  error // why the source ended; read it once parts is closed

	offset int64
	title  string
}

// start returns once the room has begun to hear the track.
func (s *sender) start(ctx context.Context) (title string, muted bool, _ error) {
	var first part
	select {
	case first = <-s.parts:
	case <-ctx.Done():
		return "", false, tool.Faultf(tool.Unavailable, "no sound came from the URL in time").WithHint("try again, or try another")
	}
	if first.pcm == nil {
		return "", false, faultOf(s.failure)
	}
	piece := s.next(first)
	piece.First, piece.Announce = true, s.announce
	if len(first.pcm) < partBytes { // the speaker waits for more before it begins
		piece.PCM = append(piece.PCM, make([]byte, partBytes-len(first.pcm))...)
		s.offset = partBytes / 2
	}
	taken, err := terminal.MediaRoute.Ask(ctx, s.link, piece)
	if err == nil && taken.Fault != nil {
		err = taken.Fault
	}
	return s.title, taken.Muted, err
}

func faultOf(err error) *tool.Fault {
	if errors.Is(err, errNotPlayed) || errors.Is(err, errNoSound) {
		return tool.AsFault(err, tool.InvalidParams)
	}
	return fetch.Fault(err)
}

func (s *sender) next(p part) terminal.Piece {
	if p.pcm != nil {
		s.title = p.title
	}
	piece := terminal.Piece{Track: s.track, Offset: s.offset, PCM: p.pcm, Title: s.title}
	s.offset += int64(len(p.pcm) / 2)
	return piece
}

// run sends the rest. It is no failure if the terminal ends the track.
func (s *sender) run(ctx context.Context) error {
	for {
		var p part
		more := true
		select {
		case p, more = <-s.parts:
		case <-time.After(heartbeat):
		}
		piece := s.next(p)
		piece.Last = !more
		if piece.Last && s.failure != nil {
			piece.Problem = fmt.Sprintf("%.500s", s.failure)
		}
		taken, err := s.deliver(ctx, piece)
		switch {
		case err != nil || taken.Fault != nil:
			return err
		case piece.Last:
			return s.failure
		}
	}
}

// deliver waits for a link that has dropped to come back.
func (s *sender) deliver(ctx context.Context, piece terminal.Piece) (terminal.Taken, error) {
	var failedAt time.Time
	for {
		taken, err := terminal.MediaRoute.Ask(ctx, s.link, piece)
		if _, refused := errors.AsType[*tool.Fault](err); err == nil || refused && !rpc.Unsent(err) {
			return taken, err
		}
		if failedAt.IsZero() || !rpc.Unsent(err) { // in a pause, one piece may outlast many links
			failedAt = time.Now()
		}
		if time.Since(failedAt) > terminal.MediaPatience || !wakeup.Sleep(ctx, resendAfter) {
			return taken, err
		}
	}
}
