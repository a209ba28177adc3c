package utterance

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"comstar/audio"
	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/pulsetest"
)

func TestARequestInNoiseIsKeptWholeAndNothingBeforeIt(t *testing.T) {
	const from, size = 10, frameBytes / 2
	request := acoustic.FromPCM(pulsetest.Speech(t, "rms", "lights off"))
	begin, end := request.Spoken()
	track := slices.Concat(acoustic.Silence(from*audio.FrameTime), request[begin:end].At(-30), acoustic.Silence(2*time.Second))
	mic := acoustic.Mix(track, acoustic.Hiss(track.Duration(), -40, rand.New(rand.NewPCG(1, 1)))).PCM()
	d, err := New(Config{From: from, Wait: 5 * time.Second, Max: 9 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	var frame audio.Frame
	var atPause []byte
	for samples := range slices.Chunk(mic, size) {
		copy(frame.Samples[:], samples)
		if d.Add(frame) {
			break
		}
		if d.Paused() && atPause == nil {
			atPause = slices.Clone(d.PCM())
		}
		frame.Index++
	}
	spoken, _ := binary.Append(nil, binary.LittleEndian, mic[from*size:][:end-begin])
	if !bytes.HasPrefix(d.PCM(), spoken) {
		t.Errorf("the %d bytes kept do not begin with the %d that were spoken", len(d.PCM()), len(spoken))
	}
	if !bytes.Equal(atPause, d.PCM()) {
		t.Errorf("%d bytes at the pause, and %d at the end", len(atPause), len(d.PCM()))
	}
	if after := int(frame.Index-from)*size - (end - begin); after > acoustic.Samples(1100*time.Millisecond) {
		t.Errorf("it ended %d samples after the speech", after)
	}
}
