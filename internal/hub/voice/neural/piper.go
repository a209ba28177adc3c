package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/platform/hint"
	"comstar/internal/platform/wyoming"
)

// usualVoices are taken before others of their languages.
var usualVoices = []string{"en_US-ljspeech-medium", "de_DE-thorsten-medium", "es_ES-davefx-medium", "fr_FR-siwis-medium", "nl_NL-pim-medium"}

// A catalogue is Piper's voices.json. Its keys are written en_US-john-medium.
type catalogue map[string]struct {
	Speakers int `json:"num_speakers"`
	Files    map[string]struct {
		Size int64  `json:"size_bytes"`
		MD5  string `json:"md5_digest"`
	} `json:"files"`
}

// piperPart also names the voice in the record.
func (s Setup) piperPart(ctx context.Context, record *Record) (part, error) {
	if filepath.IsAbs(record.Choice.Voice) {
		return ownVoice(record)
	}
	listing, voices := filepath.Join(s.dir, catalogueName), catalogue{}
	if err := s.download(ctx, s.Source.voices, listing); err != nil {
		return part{}, err
	}
	if err := readJSON(listing, &voices); err != nil {
		return part{}, err
	}
	name, err := voices.choose(record.Choice)
	if err != nil {
		return part{}, err
	}
	var files []file
	for _, within := range slices.Sorted(maps.Keys(voices[name].Files)) {
		if listed := voices[name].Files[within]; strings.Contains(within, ".onnx") {
			files = append(files, file{path.Join(path.Dir(s.Source.voices.path), within), listed.Size, listed.MD5})
		}
	}
	record.Voice = Model{name, folderName("piper", files)}
	return part{record.Voice.Folder, func(ctx context.Context, into string) error {
		source, err := s.downloadAll(ctx, record.Voice, files)
		if err != nil {
			return err
		}
		return copyVoice(filepath.Join(source, name+".onnx"), into)
	}}, nil
}

func (c catalogue) choose(choice Choice) (string, error) {
	names := slices.Sorted(maps.Keys(c))
	names = slices.DeleteFunc(names, func(name string) bool { return Family(name) != Family(choice.Language) })
	if len(names) == 0 {
		return "", fmt.Errorf("there is no Piper voice for the language %s; give --voice an .onnx file of your own", choice.Language)
	}
	if choice.Voice == "" {
		return slices.MinFunc(names, func(a, b string) int { return cmp.Compare(c.rank(a, choice.Language), c.rank(b, choice.Language)) }), nil
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, choice.Voice) }); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("there is no Piper voice %q for the language %s; choose %s", choice.Voice, choice.Language, wyoming.Some(names))
}

// rank is lowest for the voice to take. Medium ones are several times faster than high ones.
func (c catalogue) rank(name, language string) (rank int) {
	for _, good := range []bool{
		strings.HasPrefix(name, language), slices.Contains(usualVoices, name), strings.HasSuffix(name, "-medium"), c[name].Speakers == 1,
	} {
		rank *= 2
		if !good {
			rank++
		}
	}
	return rank
}

func ownVoice(record *Record) (part, error) {
	onnx := record.Choice.Voice
	folder, name := filepath.Split(onnx)
	stamp, err := stampOf(folder, name, name+".json")
	if err != nil {
		return part{}, hint.Add(fmt.Errorf("read the voice: %w", err), "give --voice an .onnx file that has its .onnx.json beside it")
	}
	var config struct{ Language struct{ Family string } }
	if err := readJSON(onnx+".json", &config); err != nil {
		return part{}, err
	}
	if its := config.Language.Family; its != "" && its != record.Language {
		return part{}, fmt.Errorf("%s speaks %q, not %s; add --language", name, its, record.Language)
	}
	record.Voice = Model{strings.TrimSuffix(name, ".onnx"), folderName("piper", stamp)}
	return part{record.Voice.Folder, func(_ context.Context, into string) error { return copyVoice(onnx, into) }}, nil
}

func copyVoice(onnx, into string) error {
	copyFile := func(ending string) error {
		data, err := os.ReadFile(onnx + ending)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(into, "voice.onnx"+ending), data, 0o600)
	}
	return errors.Join(copyFile(""), copyFile(".json"))
}
