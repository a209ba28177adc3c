package pulsetest

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// SpeechRate is the sample rate of [Speech] and [Rig.Feed].
const SpeechRate = 16000

// Speech is text in one of flite's 16 kHz voices: awb, kal16, rms or slt.
func Speech(t testing.TB, voice, text string) []int16 {
	t.Helper()
	const header = 44
	scratch := Rig{dir: t.TempDir()}
	path := filepath.Join(scratch.dir, "speech.wav")
	if out, err := scratch.command(t, "flite", "-voice", voice, "-t", text, "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("flite: %v: %s", err, out)
	}
	wav, err := os.ReadFile(path)
	if err != nil || len(wav) < header || binary.LittleEndian.Uint32(wav[24:]) != SpeechRate {
		t.Fatalf("flite's voice %s made no speech at %d Hz: %v", voice, SpeechRate, err)
	}
	return decode(wav[header:])
}

// Say returns once text has been spoken into the microphone.
func (r *Rig) Say(t testing.TB, text string) { t.Helper(); r.Feed(t, Speech(t, "rms", text)) }

// Feed returns once samples at [SpeechRate] have been played into the microphone.
func (r *Rig) Feed(t testing.TB, samples []int16) {
	t.Helper()
	pcm, _ := binary.Append(nil, binary.LittleEndian, samples)
	// Reading from a closed pipe, pacat would spin on a core until the sound ends.
	path := filepath.Join(t.TempDir(), "speech.raw")
	if err := os.WriteFile(path, pcm, 0o600); err != nil {
		t.Fatal(err)
	}
	// The server holds seconds of it, so that a busy machine leaves no gap in a word.
	pacat := r.command(t, "pacat", "--device=micfeed", "--raw", "--format=s16le", "--channels=1",
		fmt.Sprint("--rate=", SpeechRate), "--latency-msec=5000", path)
	if out, err := pacat.CombinedOutput(); err != nil {
		t.Fatalf("pacat: %v: %s", err, out)
	}
}

// Echo lets the microphone hear the speaker, as it does in a room.
func (r *Rig) Echo(t testing.TB) {
	t.Helper()
	r.load(t, "module-loopback source=spk.monitor sink=micfeed latency_msec=30 adjust_time=0")
}
