//go:build interop

package wyoming

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"comstar/audio"
	"comstar/internal/dev/peer"
	"comstar/internal/dev/pulsetest"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/protocol/health"
	"comstar/internal/terminal/wake"
)

const address = "127.0.0.1:10400"

func TestMain(m *testing.M) { rig.Main(m) }

// serve runs a Python module until the test ends, and returns once it listens.
func serve(t *testing.T, dir, module string, flags ...string) {
	server := rig.Command(t, nil, filepath.Join(dir, "bin", "python"), append([]string{"-m", module, "--uri", "tcp://" + address}, flags...)...)
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
	wait.For(t, module+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// spot plays a sound to the terminal's spotter, until it hears its word or fails.
func spot(t *testing.T, model string, sound []int16) (heard bool, state error) {
	ctx, cancel := context.WithTimeout(t.Context(), wait.Patience)
	defer cancel()
	wake.Spotter{
		Config: wake.Config{Server: address, Model: model},
		Read: func(ctx context.Context) (frame audio.Frame, _ error) {
			if len(sound) == 0 {
				<-ctx.Done()
			}
			sound = sound[copy(frame.Samples[:], sound):]
			return frame, ctx.Err()
		},
		Heard: func(int64) { heard = true; cancel() },
		State: func(err error) {
			state = err
			if err != nil {
				cancel()
			}
		},
	}.Run(ctx)
	return heard, state
}

func TestOpenWakeWord(t *testing.T) {
	const version = "1.8.2" // the last on PyPI; the stand-in follows the source of 2.1.0
	peer.Meet(t, "wyoming-openwakeword", version)
	dir := peer.PyPI(t, "3.11", "wyoming-openwakeword=="+version, "numpy==1.26.4")
	if !rig.Isolated(t) {
		return
	}
	serve(t, dir, "wyoming_openwakeword")
	silence := make([]int16, 2*pulsetest.SpeechRate)
	sound := slices.Concat(silence, pulsetest.Speech(t, "rms", "hey jarvis"), silence)
	if heard, state := spot(t, "hey_jarvis", sound); !heard || state != nil {
		t.Errorf("its own word: heard is %v, and the state %v", heard, state)
	}
	if heard, state := spot(t, "hey_comstar", sound); heard || !strings.Contains(fmt.Sprint(state), `"hey_jarvis_v0.1"`) {
		t.Errorf("a model that it lacks: heard is %v, and the state %v", heard, state)
	}
}

func TestPiper(t *testing.T) {
	const (
		version, voice = "2.5.2", "en_US-ljspeech-medium"
		voiceURL       = "https://huggingface.co/rhasspy/piper-voices/resolve/787e2bde51f316fdd6727dbe37b765f37c766413/en/en_US/ljspeech/medium/"
	)
	peer.Meet(t, "wyoming-piper", version)
	dir := peer.PyPI(t, "3.12", "wyoming-piper=="+version)
	sums := filepath.Join(rig.Root(t), "internal/dev/e2e/interop/wyoming/testdata/SHA256SUMS")
	voices := peer.Install(t, []string{voice, voiceURL}, func(dir string) []*exec.Cmd {
		fetch := exec.Command("curl", "--fail", "--silent", "--show-error", "--location", "--create-dirs", "--output-dir", dir,
			"--remote-name", voiceURL+voice+".{onnx,onnx.json}")
		verify := exec.Command("sha256sum", "--check", sums)
		verify.Dir = dir
		return []*exec.Cmd{fetch, verify}
	})
	if !rig.Isolated(t) {
		return
	}
	serve(t, dir, "wyoming_piper", "--voice", voice, "--data-dir", voices, "--download-dir", t.TempDir())
	engines := func(s speech.Server) *speech.Engines {
		s.Type, s.URL = "wyoming", address
		return speech.New(speech.Config{TTS: s}, slog.Default())
	}
	for _, c := range []struct {
		server speech.Server
		state  health.State
		words  string
	}{
		{speech.Server{Voice: voice, Language: "en"}, health.OK, "piper"},
		{speech.Server{Language: "de"}, health.Warning, `one of "de_DE-`},
		{speech.Server{Voice: "alloy"}, health.Warning, "no voice"},
	} {
		found := health.Run(t.Context(), wait.Patience, engines(c.server).Checks())[0]
		if found.State != c.state || !strings.Contains(found.Detail+found.Fix, c.words) {
			t.Errorf("%+v: got %+v", c.server, found)
		}
	}
	// It has no German voice, and could fetch none, so any sound shows that it ignored the language.
	clip, err := engines(speech.Server{Language: "de"}).Say(t.Context(), "Hello.")
	if err != nil || clip.Rate != 22050 || len(clip.PCM) < clip.Rate/2 {
		t.Errorf("%d bytes at %d Hz: %v", len(clip.PCM), clip.Rate, err)
	}
}
