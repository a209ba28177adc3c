package neural

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"comstar/internal/platform/hint"
)

// whisperFiles are those of a model in Hugging Face's form.
var whisperFiles = []string{"config.json", "generation_config.json", "tokenizer.json", "model.safetensors"}

// whisperPart also names the model in the record.
func (s Setup) whisperPart(record *Record) (part, error) {
	chosen := record.Choice.Model
	if filepath.IsAbs(chosen) {
		stamp, err := stampOf(chosen, whisperFiles...)
		if err != nil {
			return part{}, hint.Add(fmt.Errorf("read the model: %w", err), "give --model a folder with %s", strings.Join(whisperFiles, ", "))
		}
		record.Recogniser = Model{filepath.Base(chosen), folderName("whisper", stamp, script("convert.py"))}
		convert := func(ctx context.Context, into string) error { return s.convert(ctx, *record, chosen, into) }
		return part{record.Recogniser.Folder, convert}, nil
	}
	size := strings.TrimSuffix(strings.ToLower(chosen), ".en")
	if record.Language == "en" {
		size += ".en"
	}
	files := s.Source.whispers[size]
	if files == nil {
		return part{}, fmt.Errorf("there is no model %q; --model takes small, base, or a folder such as ./whisper-medium", chosen)
	}
	record.Recogniser = Model{"whisper-" + size, folderName("whisper", files, script("convert.py"))}
	return part{record.Recogniser.Folder, func(ctx context.Context, into string) error {
		source, err := s.downloadAll(ctx, record.Recogniser, files)
		if err != nil {
			return err
		}
		return s.convert(ctx, *record, source, into)
	}}, nil
}

func (s Setup) convert(ctx context.Context, record Record, source, into string) error {
	s.Report("Converting %s to 8 bits.", record.Recogniser.Name)
	_, err := s.runPython(ctx, filepath.Join(s.dir, record.interpreter()), filepath.Join(record.Scripts, "convert.py"), source, into)
	if err != nil {
		return hint.Add(fmt.Errorf("convert %s: %w", record.Recogniser.Name, err), "if memory or the disk is short, try --model base")
	}
	return nil
}

// downloadAll returns the folder that holds the files, by the last parts of their paths.
func (s Setup) downloadAll(ctx context.Context, model Model, files []file) (string, error) {
	var size int64
	for _, f := range files {
		size += f.size
	}
	s.Report("Downloading %s, %.0f MB.", model.Name, float64(size)/megabyte)
	folder := filepath.Join(s.dir, downloads, model.Folder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	for _, f := range files {
		if err := s.download(ctx, f, filepath.Join(folder, path.Base(f.path))); err != nil {
			return "", err
		}
	}
	return folder, nil
}

// stampOf changes when one of the user's own files does.
func stampOf(folder string, names ...string) (stamp string, _ error) {
	for _, name := range names {
		info, err := os.Stat(filepath.Join(folder, name))
		if err != nil {
			return "", err
		}
		if !info.Mode().IsRegular() {
			return "", fmt.Errorf("%s is not a plain file", filepath.Join(folder, name))
		}
		stamp += fmt.Sprintln(folder, name, info.Size(), info.ModTime().UnixNano())
	}
	return stamp, nil
}

func readJSON(file string, into any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), into); err != nil {
		return fmt.Errorf("read %s: %w", file, err)
	}
	return nil
}
