package pulsetest

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"comstar/internal/dev/wait"
)

// Rate is the sample rate of a recording.
const Rate = 48000

// Recording is what the room hears from the speaker, after its volume and mute.
type Recording struct {
	t     testing.TB
	tape  tape
	began time.Time
	end   func()
}

type tape struct {
	mu  sync.Mutex
	pcm []byte
}

func (t *tape) Write(pcm []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pcm = append(t.pcm, pcm...)
	return len(pcm), nil
}

func (t *tape) bytes() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pcm
}

// Record returns once samples are arriving from the speaker's monitor.
func (r *Rig) Record(t testing.TB) *Recording { t.Helper(); return r.RecordSink(t, "spk") }

// RecordSink is Record for a sink that the test loaded itself.
func (r *Rig) RecordSink(t testing.TB, sink string) *Recording {
	t.Helper()
	rec := &Recording{t: t}
	parec := r.command(t, "parec", "--device="+sink+".monitor", "--raw", "--format=s16le", "--channels=1",
		fmt.Sprint("--rate=", Rate), "--latency-msec=10")
	parec.Stdout = &rec.tape
	if err := parec.Start(); err != nil {
		t.Fatal(err)
	}
	rec.end = sync.OnceFunc(func() {
		_ = parec.Process.Kill()
		_ = parec.Wait()
	})
	t.Cleanup(rec.end)
	if !wait.Until(func() bool { return len(rec.tape.bytes()) > 0 }) {
		t.Fatalf("nothing arrives from %s.monitor; is it plugged in?", sink)
	}
	rec.began = time.Now()
	return rec
}

// Samples returns what has arrived so far, in mono.
func (r *Recording) Samples() []int16 { return decode(r.tape.bytes()) }

// Tests poll long recordings, so the loops over samples here and in [Peak] go without the race detector.
//
//go:norace
func decode(pcm []byte) []int16 {
	samples := make([]int16, len(pcm)/2)
	for i := range samples {
		samples[i] = int16(pcm[2*i]) | int16(pcm[2*i+1])<<8
	}
	return samples
}

// Stop returns everything played until now. Call it once, while the speaker is
// still plugged in.
func (r *Recording) Stop() []int16 {
	r.t.Helper()
	const margin = 2 * Rate / 20
	want := max(len(r.tape.bytes()), 2*int(time.Since(r.began).Seconds()*Rate)) + margin
	if !wait.Until(func() bool { return len(r.tape.bytes()) >= want }) {
		r.t.Fatal("the recording ended early; was the speaker unplugged?")
	}
	r.end()
	return r.Samples()
}

// Last is the latest part of Samples, or all of them if they are shorter.
func (r *Recording) Last(length time.Duration) []int16 {
	pcm := r.tape.bytes()
	skipped := max(0, len(pcm)/2-int(length*Rate/time.Second))
	return decode(pcm[2*skipped:])
}

// Latest is the last quarter of a second.
func (r *Recording) Latest() []int16 { return r.Last(time.Second / 4) }
