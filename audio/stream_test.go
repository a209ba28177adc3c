package audio

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
	"comstar/internal/dev/pulsetest"
)

// streaming is a mixer that plays a queue.
func streaming() (*mixer, *queue, *atomic.Int32) {
	m, q := &mixer{normalGain: 1, urgentGain: 1}, &queue{}
	v := newVoice(q, math.MaxInt64)
	v.holds = new(atomic.Int32)
	m.add(v)
	return m, q, v.holds
}

func TestAnUnderrunIsSilenceWithoutAClick(t *testing.T) {
	m, q, _ := streaming()
	var out []int16
	for range 2 {
		_, err := q.write(hum(301*time.Millisecond, mixRate).Samples)
		must.Succeed(t, err)
		out = append(out, render(m, mixRate/2)...)
		if before, after := pulsetest.Peak(out[len(out)-mixRate/2:]), pulsetest.Peak(render(m, mixRate/2)); before < 0.49 || after > 0 {
			t.Fatalf("peak %.2f, and %.2f once dry", before, after)
		}
	}
	if bend := sharpestBend(out); bend > 0.01 || len(m.voices) != 1 || q.position() != 602*time.Millisecond {
		t.Errorf("bend %.3f, %d voices, position %v", bend, len(m.voices), q.position())
	}
}

func TestStreamsAreDucked(t *testing.T) {
	silence := Sound{Samples: make([]int16, mixRate/10), Rate: mixRate}
	alert := Sound{Samples: silence.Samples, Rate: mixRate, Urgent: true}
	for name, c := range map[string]struct {
		duck func(*mixer, *atomic.Int32)
		want float64
	}{
		"speech": {func(m *mixer, _ *atomic.Int32) { m.add(silence.voice()) }, duckedGain},
		"alert":  {func(m *mixer, _ *atomic.Int32) { m.add(alert.voice()) }, 0},
		"held":   {func(_ *mixer, holds *atomic.Int32) { holds.Add(1) }, duckedGain},
	} {
		m, q, holds := streaming()
		_, err := q.write(hum(StreamBuffer, mixRate).Samples)
		must.Succeed(t, err)
		before := render(m, 2000)
		c.duck(m, holds)
		down, under := render(m, duckFrames), render(m, mixRate/5)
		holds.Store(0)
		up, after := render(m, riseFrames), render(m, 2000)
		if got := 2 * pulsetest.Peak(under); math.Abs(got-c.want) > 0.01 || pulsetest.Peak(after) < 0.49 {
			t.Errorf("%s: gain %.3f, want %.3f; then peak %.2f", name, got, c.want, pulsetest.Peak(after))
		}
		if bend := sharpestBend(slices.Concat(before, down, under, up, after, render(m, 2*mixRate))); bend > 0.01 {
			t.Errorf("%s: bend %.3f", name, bend)
		}
	}
}

func TestAStreamWaitsPausesAndDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, Config{Backend: "virtual"})
		stream, err := s.OpenStream()
		must.Succeed(t, err)
		defer stream.Close()
		must.Succeed(t, stream.Write(t.Context(), hum(StreamBuffer+time.Second, StreamRate).Samples))
		stream.Pause()
		paused := stream.Position()
		if paused < time.Second || paused > 1100*time.Millisecond || s.speaker.output != nil {
			t.Fatalf("paused at %v, with output %v", paused, s.speaker.output)
		}
		minute, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if err := stream.Write(minute, make([]int16, StreamRate)); !errors.Is(err, context.DeadlineExceeded) || stream.Position() != paused {
			t.Fatalf("a write in a pause: %v, at %v", err, stream.Position())
		}
		must.Succeed(t, stream.Resume())
		must.Succeed(t, stream.Drain(t.Context()))
		if got := stream.Position(); got != paused+StreamBuffer {
			t.Errorf("drained at %v, want %v", got, paused+StreamBuffer)
		}
		if stream.Write(t.Context(), []int16{1}) == nil || stream.Resume() == nil {
			t.Error("it went on after its end")
		}
	})
}

func TestClosingEndsAWriteThatWaits(t *testing.T) {
	for want, end := range map[error]func(*System, *Stream){
		errEnded:     func(_ *System, stream *Stream) { stream.Close() },
		ErrNoSpeaker: func(s *System, _ *Stream) { must.Succeed(t, s.Close()) },
	} {
		synctest.Test(t, func(t *testing.T) {
			s := open(t, Config{Backend: "virtual"})
			stream, err := s.OpenStream()
			must.Succeed(t, err)
			defer stream.Close()
			time.AfterFunc(time.Second/2, func() { end(s, stream) })
			if err := stream.Write(t.Context(), make([]int16, 10*StreamRate)); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}
