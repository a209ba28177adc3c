//go:build voicebench

package voicebench

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"
	"testing"

	"comstar/internal/dev/rig"
)

// release asks testdata/probe. Its recogniser is the embedded one, since it has no `voice setup`.
type release struct{}

func probe[Answer any](t *testing.T, s scene, args ...string) (answer Answer) {
	var in bytes.Buffer
	if err := gob.NewEncoder(&in).Encode(s); err != nil {
		t.Fatal(err)
	}
	command := rig.Command(t, nil, filepath.Join(*released, "probe"), args...)
	command.Stdin, command.Stderr = &in, os.Stderr
	out, err := command.Output()
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(out)).Decode(&answer)
	}
	if err != nil {
		t.Fatalf("the release's probe %s: %v", args[0], err)
	}
	return answer
}

func (release) wakes(t *testing.T, s scene) []int64 {
	return probe[[]int64](t, s, "wakes", t.TempDir())
}

func (release) end(t *testing.T, s scene) ending { return probe[ending](t, s, "end") }

func (release) transcribe(t *testing.T, s scene) string { return probe[string](t, s, "transcribe") }

func (release) house(t *testing.T) house {
	return startHouse(t, "phrase: alexa", []rig.Option{rig.Programs(*released)}, nil)
}
