package wake

import (
	"context"
	"errors"
	"io"
	"testing"

	"comstar/audio"
)

// frames reads sound, and then io.EOF.
func frames(sound []int16) func(context.Context) (audio.Frame, error) {
	var index int64
	return func(context.Context) (audio.Frame, error) {
		if len(sound) == 0 {
			return audio.Frame{}, io.EOF
		}
		frame := audio.Frame{Index: index}
		sound, index = sound[copy(frame.Samples[:], sound):], index+1
		return frame, nil
	}
}

// spot returns where pocketsphinx finds the wake word to end.
func spot(t *testing.T, config Config, sound []int16) (ends []int64) {
	t.Helper()
	s := Spotter{Config: config, Dir: t.TempDir(), Read: frames(sound), State: func(error) {}, Heard: func(after int64) { ends = append(ends, after) }}
	if err := s.runSphinx(t.Context()); !errors.Is(err, io.EOF) {
		t.Fatalf("%v; `make test` installs pocketsphinx", err)
	}
	return ends
}
