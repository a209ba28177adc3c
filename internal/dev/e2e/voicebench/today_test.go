//go:build voicebench

package voicebench

import (
	"encoding/binary"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"comstar/audio"
	"comstar/internal/dev/must"
	"comstar/internal/dev/rig"
	"comstar/internal/dev/wait"
	"comstar/internal/hub/voice/neural"
	"comstar/internal/hub/voice/speech"
	"comstar/internal/terminal/echo"
	"comstar/internal/terminal/utterance"
	"comstar/internal/terminal/wake"
)

// today calls the packages that the bridge and the hub run.
type today struct{}

// frames are those of the microphone, without the echo of what was played.
func (s scene) frames() iter.Seq[audio.Frame] {
	return func(yield func(audio.Frame) bool) {
		heard := s.Mic
		if s.played != nil {
			heard = echo.Cancel(heard, s.played)
		}
		for i := range len(heard) / frameSize {
			frame := audio.Frame{Index: int64(i), Own: i < len(s.Playing) && s.Playing[i]}
			copy(frame.Samples[:], heard[i*frameSize:])
			if frame.Own {
				frame.Played = (*[frameSize]int16)(s.played[i*frameSize:])
			}
			if !yield(frame) {
				return
			}
		}
	}
}

func (today) wakes(_ *testing.T, s scene) (frames []int64) {
	detector := must.Get(wake.NewDetector(wake.Config{Model: "alexa"}))
	for frame := range s.frames() {
		if found := detector.Add(&frame); found.Wake {
			frames = append(frames, found.After)
		}
	}
	return frames
}

func (today) end(_ *testing.T, s scene) (e ending) {
	detector := must.Get(utterance.New(utterance.Config{From: s.From, AfterWord: true, Wait: 6 * time.Second, Max: 15 * time.Second}))
	for frame := range s.frames() {
		if e.Frame = frame.Index; detector.Add(frame) {
			break
		}
	}
	e.PCM = detector.PCM()
	return e
}

// installed are the engines of `voice setup`, started at their first use.
var installed = sync.OnceValues(func() (*speech.Engines, *neural.Servers) {
	log := slog.New(slog.DiscardHandler)
	servers, speaker := neural.Open(*engines, func() []string { return nil }, log), speech.New(speech.Config{}, log)
	speaker.Use(servers)
	return speaker, servers
})

func (today) transcribe(t *testing.T, s scene) string {
	engines, _ := installed()
	if !engines.SetUp() {
		t.Fatal("the folder of -engines has none; run `comstar voice setup --data` on it")
	}
	return must.Get(engines.Transcribe(t.Context(), must.Get(binary.Append(nil, binary.LittleEndian, s.Mic)), []speech.Phrase{{{"can i get"}, s.names}}))
}

func (today) house(t *testing.T) house {
	return startHouse(t, "model: alexa", nil, func(hub *rig.Hub) {
		if err := os.Symlink(filepath.Join(*engines, neural.Folder), filepath.Join(hub.Data, neural.Folder)); err != nil {
			t.Fatal(err)
		}
		wait.For(t, "both engines to start", func() bool { return strings.Count(hub.Log(), "speech engine ready") == 2 })
	})
}
