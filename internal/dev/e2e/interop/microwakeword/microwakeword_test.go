//go:build interop

package microwakeword

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"comstar/internal/dev/acoustic"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/terminal/models"
	"comstar/internal/terminal/wake/features"
	"comstar/internal/terminal/wake/tflite"
)

func TestMain(m *testing.M) { rig.Main(m) }

type numbers struct {
	Features      [][]float64
	Probabilities []float64
}

func makers(t *testing.T, dir, model string, sound []int16) (theirs numbers) {
	script := filepath.Join(rig.Root(t), "internal/dev/e2e/interop/microwakeword/testdata/makers.py")
	pcm, _ := binary.Append(nil, binary.LittleEndian, sound)
	python := rig.Command(t, nil, filepath.Join(dir, "bin", "python"), script, model)
	python.Stdin, python.Stderr = bytes.NewReader(pcm), t.Output()
	out, err := python.Output()
	if err == nil {
		err = json.Unmarshal(out, &theirs)
	}
	if err != nil {
		t.Fatal(err)
	}
	return theirs
}

// utterances are text in four voices, each at its own level, in a little noise.
func utterances(t *testing.T, text string) []int16 {
	var track acoustic.Sound
	for voice, level := range []float64{-15, -25, -35, -45} {
		speech := acoustic.FromPCM(pulsetest.Speech(t, []string{"awb", "kal16", "rms", "slt"}[voice], text))
		track = slices.Concat(track, acoustic.Silence(time.Second), speech.At(level), acoustic.Silence(time.Second))
	}
	return acoustic.Mix(track, acoustic.Hiss(track.Duration(), -60, rand.New(rand.NewPCG(1, 2)))).PCM()
}

func featuresOf(sound []int16) (all []float64) {
	var frontend features.Frontend
	for ; len(sound) >= features.Step; sound = sound[features.Step:] {
		all = append(all, frontend.Add(sound[:features.Step])...)
	}
	return all
}

func probabilities(t *testing.T, model string, bands []float64) (all []float64) {
	file, err := models.Read(model + ".tflite")
	if err != nil {
		t.Fatal(err)
	}
	network, err := tflite.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	for size := network.Input.Len(); len(bands) >= size; bands = bands[size:] {
		for i, value := range bands[:size] {
			network.Input.Set(i, value)
		}
		network.Run()
		all = append(all, network.Output.Get(0))
	}
	return all
}

// compare limits the mean and the largest difference.
func compare(t *testing.T, what string, ours, theirs []float64, meanLimit, worstLimit float64) {
	if len(ours) != len(theirs) {
		t.Fatalf("%s: %d numbers, and the makers have %d", what, len(ours), len(theirs))
	}
	var mean, worst float64
	for i := range ours {
		difference := math.Abs(ours[i] - theirs[i])
		mean += difference / float64(len(ours))
		worst = max(worst, difference)
	}
	t.Logf("%s: off by %.4f on average, and %.4f at most", what, mean, worst)
	if mean > meanLimit || worst > worstLimit {
		t.Errorf("%s: the limits are %v and %v", what, meanLimit, worstLimit)
	}
}

func TestMicroWakeWord(t *testing.T) {
	const version = "2.5.0"
	peer.Meet(t, "pymicro-wakeword", version)
	dir := peer.PyPI(t, "3.12", "pymicro-wakeword=="+version, "pymicro-features==2.0.2")
	if !rig.Isolated(t) {
		return
	}
	for _, model := range []string{"okay_nabu", "hey_jarvis", "hey_mycroft", "alexa"} {
		sound := utterances(t, strings.ReplaceAll(model, "_", " "))
		theirs := makers(t, dir, model, sound)
		if slices.Max(theirs.Probabilities) < 0.9 {
			t.Fatalf("the makers' %s does not hear its word, so there is nothing to compare", model)
		}
		ourBands, theirBands := featuresOf(sound), slices.Concat(theirs.Features...)
		compare(t, model+", features", ourBands, theirBands, 0.05, math.Inf(1)) // near silence, one step of an integer is a leap of its logarithm
		compare(t, model+", from their features", probabilities(t, model, theirBands), theirs.Probabilities, 0, 0)
		compare(t, model+", from sound", probabilities(t, model, ourBands), theirs.Probabilities, 0.01, 0.2)
	}
}
