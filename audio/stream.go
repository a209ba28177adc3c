package audio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

const (
	// StreamRate is the samples a second that a [Stream] takes, in mono.
	StreamRate = mixRate
	// StreamBuffer is how much sound a [Stream] holds ahead of the speaker.
	StreamBuffer = 2 * time.Second
)

var (
	errEnded   = errors.New("the stream has ended")
	errDrained = fmt.Errorf("%w, and was played out", errEnded)
	errPaused  = errors.New("the stream is paused")
)

// A Stream plays sound of any length as it arrives. When it runs dry it is silent until 200 ms more have come.
// It is turned down under a [Sound] and by [System.Duck], and is silent under an urgent one.
// One goroutine writes, and any may call the other methods.
type Stream struct {
	system *System
	queue  queue

	control sync.Mutex // orders Pause, Resume and Close
	mu      sync.Mutex
	stop    func() // returns once the voice has left the mixer
	outcome error  // why there is no voice: errPaused, errEnded or a failure; nil while there is one
}

// OpenStream starts a Stream, which counts as one of the eight sounds unless it is paused. It fails as Play does.
// The caller must Close it.
func (s *System) OpenStream() (*Stream, error) {
	stream := &Stream{system: s, stop: func() {}, outcome: errPaused}
	if err := stream.Resume(); err != nil {
		return nil, err
	}
	return stream, nil
}

// Duck turns every Stream down, later ones too, until release is called. It never waits for a device.
func (s *System) Duck() (release func()) {
	s.ducks.Add(1)
	return sync.OnceFunc(func() { s.ducks.Add(-1) })
}

// Write copies samples at [StreamRate], and waits while the buffer is full, also in a pause. It fails if ctx ends,
// after Drain or Close, and with ErrNoSpeaker when the device is lost, after which Resume may be tried.
func (s *Stream) Write(ctx context.Context, samples []int16) error {
	return s.until(ctx, "write to stream", func(outcome error) (done bool, err error) {
		if outcome != nil && !errors.Is(outcome, errPaused) {
			return true, outcome
		}
		samples, err = s.queue.write(samples)
		return len(samples) == 0, err
	})
}

// Drain ends the Stream, and returns once what was written has left the speaker. It fails if Close comes first.
func (s *Stream) Drain(ctx context.Context) error {
	s.queue.end()
	return s.until(ctx, "drain stream", func(outcome error) (bool, error) {
		if errors.Is(outcome, errDrained) {
			return true, nil
		}
		return outcome != nil && !errors.Is(outcome, errPaused), outcome
	})
}

// until calls try at every change, until it is done.
func (s *Stream) until(ctx context.Context, step string, try func(outcome error) (done bool, err error)) error {
	for ctx.Err() == nil {
		changed := s.queue.changed.Next()
		if done, err := try(s.state()); done && err != nil {
			return fmt.Errorf("%s: %w", step, err)
		} else if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("%s: %w", step, ctx.Err())
}

// Pause fades out, keeps what is buffered, and lets go of the device.
func (s *Stream) Pause() {
	s.control.Lock()
	defer s.control.Unlock()
	s.stop()
}

// Resume goes on after Pause or the loss of the speaker. It fails as Play does, and once the Stream has ended.
func (s *Stream) Resume() error {
	s.control.Lock()
	defer s.control.Unlock()
	switch outcome := s.state(); {
	case outcome == nil:
		return nil
	case errors.Is(outcome, errEnded):
		return fmt.Errorf("play stream: %w", outcome)
	}
	s.stop()
	v := newVoice(&s.queue, math.MaxInt64)
	v.holds = &s.system.ducks
	out, _, err := s.system.speaker.begin(v)
	if err != nil {
		return fmt.Errorf("play stream: %w", err)
	}
	s.setState(nil)

	ctx, cancel := context.WithCancelCause(context.Background())
	unmark := s.system.mic.tape.markOwn()
	var playing sync.WaitGroup
	playing.Go(func() {
		defer unmark()
		_, err := s.system.speaker.finish(ctx, out, v)
		switch {
		case err == nil:
			err = errDrained
		case errors.Is(err, context.Canceled):
			err = context.Cause(ctx)
		}
		s.setState(err)
	})
	s.stop = func() {
		cancel(errPaused)
		playing.Wait()
	}
	return nil
}

// Close fades out and discards what is buffered. A second Close is harmless.
func (s *Stream) Close() {
	s.control.Lock()
	defer s.control.Unlock()
	s.stop()
	s.setState(errEnded)
}

// Position is how much has gone to the speaker. Pauses and underruns do not count.
func (s *Stream) Position() time.Duration { return s.queue.position() }

func (s *Stream) state() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outcome
}

func (s *Stream) setState(outcome error) {
	defer s.queue.changed.Raise()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome = outcome
}
