// Command probe is built inside the last release's tree. It runs that release's own wake word, end of speech or
// recogniser on one scene, which comes on standard input, and writes the result to standard output. Both are gobs.
package main

import (
	"context"
	"encoding/binary"
	"encoding/gob"
	"io"
	"log"
	"log/slog"
	"os"

	"comstar/audio"
	"comstar/internal/voice/speech"
	"comstar/internal/voice/utterance"
	"comstar/internal/voice/wake"
)

type scene struct {
	Mic     []int16
	Playing []bool // by frame
	From    int64
}

type ending struct {
	Frame int64
	PCM   []byte
}

func main() {
	var s scene
	check(gob.NewDecoder(os.Stdin).Decode(&s))
	out := gob.NewEncoder(os.Stdout)
	switch os.Args[1] {
	case "wakes":
		check(out.Encode(s.wakes(os.Args[2])))
	case "end":
		check(out.Encode(s.end()))
	case "transcribe":
		pcm, _ := binary.Append(nil, binary.LittleEndian, s.Mic)
		text, err := speech.New(speech.Config{}, slog.Default()).Transcribe(context.Background(), pcm, nil)
		check(err)
		check(out.Encode(text))
	}
}

func (s scene) frame(index int64) (frame audio.Frame, ok bool) {
	start := int(index) * len(frame.Samples)
	if start+len(frame.Samples) > len(s.Mic) {
		return frame, false
	}
	frame.Index, frame.Own = index, int(index) < len(s.Playing) && s.Playing[index]
	copy(frame.Samples[:], s.Mic[start:])
	return frame, true
}

func (s scene) wakes(dir string) (frames []int64) {
	ctx, stop := context.WithCancel(context.Background())
	var next int64
	wake.Spotter{
		Config: wake.Config{Phrase: "alexa"}, Dir: dir,
		Read: func(context.Context) (audio.Frame, error) {
			frame, ok := s.frame(next)
			if !ok {
				return frame, io.EOF
			}
			next++
			return frame, nil
		},
		Heard: func(after int64) { frames = append(frames, after) },
		State: func(err error) {
			if _, more := s.frame(next); more {
				check(err)
			} else if err != nil {
				stop()
			}
		},
	}.Run(ctx)
	return frames
}

func (s scene) end() (e ending) {
	detector := utterance.Detector{From: s.From, AfterWord: true, Wait: 6e9, Max: 15e9}
	for ; ; e.Frame++ {
		if frame, ok := s.frame(e.Frame); !ok || detector.Add(frame) {
			e.PCM = detector.PCM()
			return e
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
