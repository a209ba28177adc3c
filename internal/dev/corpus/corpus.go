// Package corpus reads the human recordings that scripts/recordings fetches. A third of each kind is for tuning,
// and the rest is held out for `make voice-bench`.
package corpus

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/dev/acoustic"
)

// Credit goes with any figure that is measured on them.
const Credit = "Recordings: Picovoice's wake-word-benchmark and speech-to-intent-benchmark (Apache-2.0; kitchen noise from Freesound); " +
	"Asterisk's prompts and opsound's music, as Debian packs them (CC BY-SA 3.0); a request from Michael Hansen's voice2json (MIT)."

// A Kind is a folder of recordings.
type Kind string

// The kinds.
const (
	Alexa    Kind = "alexa"    // people saying that word
	Words    Kind = "words"    // people saying other wake words
	Commands Kind = "commands" // people ordering coffee
	Speech   Kind = "speech"   // telephone prompts in five languages
	Music    Kind = "music"
)

// A Corpus is one part of the recordings.
type Corpus struct {
	Dir     string
	HeldOut bool
}

// A Clip is one recording.
type Clip struct {
	Name  string
	Sound acoustic.Sound
}

// Clips returns up to limit recordings, in the order of their names.
func (c Corpus) Clips(kind Kind, limit int) (clips []Clip, _ error) {
	paths, _ := filepath.Glob(filepath.Join(c.Dir, string(kind), "*.pcm"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no recordings of %s; run scripts/recordings", c.Dir, kind)
	}
	for i, path := range paths {
		if c.HeldOut == (i%3 == 0) || len(clips) == limit {
			continue
		}
		sound, err := read(path)
		if err != nil {
			return nil, err
		}
		clips = append(clips, Clip{Name: strings.TrimSuffix(filepath.Base(path), ".pcm"), Sound: sound})
	}
	return clips, nil
}

// Joined is all of a kind, end to end.
func (c Corpus) Joined(kind Kind) (acoustic.Sound, error) {
	clips, err := c.Clips(kind, -1)
	var sounds []acoustic.Sound
	for _, clip := range clips {
		sounds = append(sounds, clip.Sound)
	}
	return slices.Concat(sounds...), err
}

// Kitchen is the noise of one.
func (c Corpus) Kitchen() (acoustic.Sound, error) {
	noise, err := read(filepath.Join(c.Dir, "kitchen.pcm"))
	if c.HeldOut {
		return noise[len(noise)/3:], err
	}
	return noise[:len(noise)/3], err
}

// LampOn is someone saying "would you please turn on living room lamp".
func (c Corpus) LampOn() (acoustic.Sound, error) {
	return read(filepath.Join(c.Dir, "requests", "would_you_please_turn_on_living_room_lamp.pcm"))
}

// Orders gives each of the Commands' slots and their values, by its name.
func (c Corpus) Orders() (map[string]map[string]string, error) {
	data, err := os.ReadFile(filepath.Join(c.Dir, "label.json"))
	if err != nil {
		return nil, err
	}
	var labels map[string]struct{ Slots map[string]string }
	err = json.Unmarshal(data, &labels)
	orders := map[string]map[string]string{}
	for file, label := range labels {
		orders[strings.TrimSuffix(file, ".wav")] = label.Slots
	}
	return orders, err
}

func read(path string) (acoustic.Sound, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pcm := make([]int16, len(data)/2)
	_, err = binary.Decode(data, binary.LittleEndian, pcm)
	return acoustic.FromPCM(pcm), err
}
