package wake

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"comstar/internal/platform/hint"
	"comstar/internal/terminal/models"
	"comstar/internal/terminal/wake/features"
	"comstar/internal/terminal/wake/tflite"
)

const (
	defaultModel, stopModel = "okay_nabu", "stop"

	maxFile   = 2 << 20
	maxWindow = 100
	maxName   = 64 // bytes
)

var builtIn = []string{defaultModel, "hey_jarvis", "hey_mycroft", "alexa"}

// builtInFor finds a model by its wake word, however that is spelt, or returns "".
func builtInFor(name string) string {
	letters := strings.Join(wordsOf(name), "")
	i := slices.IndexFunc(builtIn, func(model string) bool {
		spelt := strings.ReplaceAll(model, "_", "")
		return letters == spelt || letters == strings.Replace(spelt, "okay", "ok", 1)
	})
	if i < 0 {
		return ""
	}
	return builtIn[i]
}

func isFile(model string) bool {
	return slices.Contains([]string{".json", ".tflite"}, strings.ToLower(filepath.Ext(model)))
}

// A manifest is the JSON file that comes with a microWakeWord model.
type manifest struct {
	WakeWord string `json:"wake_word"`
	Model    string `json:"model"`
	Micro    struct {
		Cutoff float64 `json:"probability_cutoff"`
		Window int     `json:"sliding_window_size"`
		Step   int     `json:"feature_step_size"` // in ms
	} `json:"micro"`
}

// A model is a wake word's manifest and network.
type model struct {
	manifest
	network []byte
}

// loadModel takes a built-in model's name, or the path of a manifest or a network.
func loadModel(name string) (model, error) {
	if !isFile(name) {
		return readModel(name+".json", models.Read)
	}
	m, err := readModel(name, readFile)
	if err != nil {
		return m, hint.Add(fmt.Errorf("load the wake word's model %s: %w", name, err),
			"set wake_word.model to the .json of a microWakeWord model, version 2, with its .tflite beside it")
	}
	return m, nil
}

func readModel(path string, read func(string) ([]byte, error)) (m model, err error) {
	if m.manifest, err = readManifest(path, read); err != nil {
		return m, err
	}
	if m.network, err = read(filepath.Join(filepath.Dir(path), filepath.Base(m.Model))); err != nil {
		return m, err
	}
	network, err := tflite.Load(m.network)
	if err == nil && (network.Input.Len()%features.Bands != 0 || network.Output.Len() != 1) {
		err = fmt.Errorf("it does not take %d features at a time and give one probability", features.Bands)
	}
	return m, err
}

// readManifest gives a network the manifest that lies beside it, or else the makers' usual values.
func readManifest(path string, read func(string) ([]byte, error)) (m manifest, _ error) {
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	m.WakeWord = strings.Join(wordsOf(filepath.Base(stem)), " ")
	m.Model = stem + ".tflite"
	m.Micro.Cutoff, m.Micro.Window = 0.97, 5
	if strings.EqualFold(filepath.Ext(path), ".tflite") {
		beside, err := readManifest(stem+".json", read)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		beside.Model = path
		return beside, err
	}
	text, err := read(path)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &m); err != nil {
		return m, fmt.Errorf("its manifest is not JSON in UTF-8: %w", err)
	}
	switch micro := m.Micro; {
	case len(m.WakeWord) > maxName:
		return manifest{}, fmt.Errorf("its wake_word is over %d bytes", maxName)
	case micro.Step != 10:
		return m, errors.New("its manifest does not have a feature_step_size of 10")
	case micro.Cutoff <= 0 || micro.Cutoff >= 1:
		return m, errors.New("probability_cutoff must lie between 0 and 1")
	case micro.Window < 1 || micro.Window > maxWindow:
		return m, fmt.Errorf("sliding_window_size must be 1 to %d", maxWindow)
	}
	return m, nil
}

func readFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not an ordinary file", path)
	case info.Size() > maxFile:
		return nil, fmt.Errorf("%s is over %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}
