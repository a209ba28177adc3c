package media

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"comstar/audio"
	"comstar/internal/protocol/terminal"
)

// step is how many samples are written at once, and so the most that a write which was cut short can repeat.
const step = terminal.MediaRate / 100

// A track is one media_play. Its methods but take need the player's lock. A nil one has ended.
type track struct {
	id  string
	ctx context.Context // its cause is why the track ended
	end context.CancelCauseFunc

	title   string
	paused  bool
	timeout *time.Timer   // of a pause or an announcement
	played  time.Duration // once closed

	stream   atomic.Pointer[audio.Stream] // nil once closed, to free its buffer
	taking   sync.Mutex
	patience *time.Timer // runs between pieces
	received atomic.Int64
}

func newTrack(ctx context.Context, first terminal.Piece, stream *audio.Stream) *track {
	t := &track{id: first.Track, title: first.Title}
	t.stream.Store(stream)
	t.ctx, t.end = context.WithCancelCause(ctx)
	t.patience = time.AfterFunc(terminal.MediaPatience, func() { t.end(errAbandoned) })
	t.timeout = time.NewTimer(0)
	return t
}

func (t *track) live() bool { return t != nil && t.ctx.Err() == nil }

func (t *track) limit(after time.Duration, why error) {
	t.timeout = time.AfterFunc(after, func() { t.end(why) })
}

// close returns once the track is silent. The first reason given stays.
func (t *track) close(why error) {
	if t == nil || t.stream.Load() == nil {
		return
	}
	t.end(why)
	t.timeout.Stop()
	t.patience.Stop()
	stream := t.stream.Swap(nil)
	stream.Close()
	t.played = stream.Position()
}

func (t *track) status() terminal.Media {
	if t == nil {
		return terminal.Media{State: terminal.MediaStopped}
	}
	played := t.played
	if stream := t.stream.Load(); stream != nil {
		played = stream.Position()
	}
	media := terminal.Media{State: terminal.MediaPlaying, Title: t.title, Seconds: int(played.Seconds())}
	switch {
	case !t.live():
		media.State, media.Ended = terminal.MediaStopped, context.Cause(t.ctx).Error()
	case t.paused:
		media.State = terminal.MediaPaused
	case played.Milliseconds() >= t.received.Load()*1000/terminal.MediaRate:
		media.State = terminal.MediaBuffering
	}
	return media
}

// take fails with the reason why the track has ended, or if the hub has hung up and may send the piece again.
func (t *track) take(ctx context.Context, piece terminal.Piece, share float64) error {
	t.taking.Lock()
	defer t.taking.Unlock()
	stream := t.stream.Load()
	if stream == nil {
		return context.Cause(t.ctx)
	}
	t.patience.Stop()
	defer t.patience.Reset(terminal.MediaPatience)

	err := t.write(ctx, stream, piece, share)
	switch {
	case err == nil && piece.Last:
		err = stream.Drain(ctx)
	case err == nil && piece.First:
		err = t.awaitSound(ctx, stream)
	}
	switch {
	case err == nil && piece.Problem != "":
		t.end(errors.New(piece.Problem))
	case err == nil && piece.Last:
		t.end(errFinished)
	case err != nil && (piece.First || ctx.Err() == nil):
		t.end(err)
		return context.Cause(t.ctx)
	}
	return err
}

// write skips what an earlier try at the piece has written.
func (t *track) write(ctx context.Context, stream *audio.Stream, piece terminal.Piece, share float64) error {
	known := min(max(t.received.Load()-piece.Offset, 0), int64(len(piece.PCM)/2))
	var buffer [step]int16
	for pcm := range slices.Chunk(piece.PCM[2*known:], 2*step) {
		samples := buffer[:len(pcm)/2]
		for i := range samples {
			samples[i] = int16(share * float64(int16(binary.LittleEndian.Uint16(pcm[2*i:]))))
		}
		if err := stream.Write(ctx, samples); err != nil {
			return err
		}
		t.received.Add(int64(len(samples)))
	}
	return nil
}

func (t *track) awaitSound(ctx context.Context, stream *audio.Stream) error {
	for stream.Position() == 0 {
		if err := stream.Write(ctx, nil); err != nil { // tells of a lost speaker, and of the end of the track or of ctx
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}
