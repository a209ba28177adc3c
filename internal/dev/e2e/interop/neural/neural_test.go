//go:build interop

package neural

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/hub/voice/everyday"
	"comstar/internal/hub/voice/neural"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/terminal"
)

func TestMain(m *testing.M) { rig.Main(m) }

func resample(t *testing.T, clip terminal.Clip) []byte {
	ffmpeg := exec.Command("ffmpeg", "-f", "s16le", "-ar", strconv.Itoa(clip.Rate), "-i", "-", "-f", "s16le", "-ar", "16000", "-")
	ffmpeg.Stdin = bytes.NewReader(clip.PCM)
	pcm, err := ffmpeg.Output()
	if err != nil {
		t.Fatal(err)
	}
	return pcm
}

func bytesOf(samples []int16) []byte {
	pcm, _ := binary.Append(nil, binary.LittleEndian, samples)
	return pcm
}

func TestWhisperAndPiper(t *testing.T) {
	peer.Meet(t, "Whisper and Piper", "as `comstar voice setup` pins them")
	data := filepath.Join(rig.Root(t), ".tools", "voice")
	// The isolated run of this also shows that a second set-up needs no network.
	if out, err := exec.Command(rig.Binary(t, rig.HubProgram), "voice", "setup", "--data", data).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !rig.Isolated(t) {
		return
	}
	servers := neural.Open(data, func() []string { return nil }, slog.Default())
	defer servers.Close()
	engines := speech.New(speech.Config{}, slog.Default())
	engines.Use(servers)
	var likely []speech.Phrase
	for _, places := range everyday.Likely([]string{"snug"}) {
		likely = append(likely, places)
	}
	hears := func(pcm []byte, want string) {
		t.Helper()
		got, err := engines.Transcribe(t.Context(), pcm, likely)
		if err != nil || !slices.Equal(everyday.Words(got), everyday.Words(want)) || strings.HasSuffix(got, ",") {
			t.Errorf("heard %q, not %q: %v", got, want, err)
		}
	}

	const sentence = "What is the capital of Australia?" // Piper never says it twice alike, so no word has a near neighbour
	clip, err := engines.Say(t.Context(), sentence)
	if err != nil {
		t.Fatal(err)
	}
	hears(resample(t, clip), sentence)
	for _, text := range []string{"turn on the lights in the snug", "don't turn on the kitchen lights", "stop"} {
		hears(bytesOf(pulsetest.Speech(t, "rms", text)), text)
	}
	hiss := acoustic.Hiss(2*time.Second, -70, rand.New(rand.NewPCG(1, 1)))
	for _, noise := range [][]byte{nil, {1}, {1, 1}, make([]byte, 32000), bytesOf(hiss.PCM())} {
		hears(noise, "")
	}
	first, last := pulsetest.Speech(t, "rms", "what is the weather like"), pulsetest.Speech(t, "rms", "and what is the date")
	hears(bytesOf(slices.Concat(first, make([]int16, 30*terminal.HeardRate), last)), "what is the weather like and what is the date")
}
