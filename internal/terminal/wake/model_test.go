package wake

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"comstar/internal/platform/yamlfile"
	"comstar/internal/terminal/models"
)

func TestWhatASettingListensFor(t *testing.T) {
	for _, c := range []struct {
		config       Config
		engine, name string
	}{
		{Config{}, micro, "okay nabu"},
		{Config{Sensitivity: 0.7}, micro, "okay nabu"},
		{Config{Model: " Hey-Jarvis"}, micro, "hey jarvis"},
		{Config{Phrase: "OK, Nabu!"}, micro, "okay nabu"},
		{Config{Phrase: "hey comstar"}, sphinx, "hey comstar"},
		{Config{Engine: "PocketSphinx"}, sphinx, "hey comstar"},
		{Config{Engine: sphinx, Phrase: "alexa"}, sphinx, "alexa"},
		{Config{Pronunciations: yamlfile.Entries[string]{{Key: "comstar", Value: "K AH M S T AA R"}}}, sphinx, "hey comstar"},
		{Config{Server: "127.0.0.1:10400", Model: "hey_jarvis"}, server, "hey jarvis"},
		{Config{Server: "127.0.0.1:10400"}, server, ""},
		{Config{Engine: off}, off, ""},
	} {
		if engine, name := c.config.engine(), c.config.Name(); engine != c.engine || name != c.name {
			t.Errorf("%+v: %s listens for %q", c.config, engine, name)
		}
	}
}

func TestAModelFromFiles(t *testing.T) {
	network, err := models.Read("alexa.tflite")
	if err != nil {
		t.Fatal(err)
	}
	good := `{"wake_word": "Hi, House", "model": "my_word.tflite",` + "\r\n" +
		`"micro": {"probability_cutoff": 0.9, "sliding_window_size": 5, "feature_step_size": 10}}`
	with := func(old, changed string) string { return strings.Replace(good, old, changed, 1) }
	padded := func(size int) string { return string(network) + strings.Repeat("\x00", size-len(network)) }
	for _, c := range []struct{ model, manifest, network, want string }{
		{"my_word.json", "\ufeff" + good, string(network), "hi house"},
		{"my_word.tflite", good, string(network), "hi house"},
		{"my_word.tflite", "", padded(maxFile), "my word"},
		{"my_word.tflite", "", padded(maxFile + 1), "over 2 MiB"},
		{"my_word.json", with(": 5", ": 100"), string(network), "hi house"},
		{"my_word.json", with(": 5", ": 101"), string(network), "must be 1 to 100"},
		{"my_word.json", with("Hi, House", strings.Repeat("a", maxName)), string(network), "aaa"},
		{"my_word.json", with("Hi, House", strings.Repeat("a", maxName+1)), string(network), "over 64 bytes"},
		{"my_word.json", with(": 10", ": 20"), string(network), "feature_step_size of 10"},
		{"my_word.json", with("0.9", "90"), string(network), "between 0 and 1"},
		{"my_word.json", "<html>", string(network), "not JSON"},
		{"my_word.json", good, "", "my_word.tflite: no such file"},
		{"my_word.json", good, "<html>", "not a TensorFlow Lite file"},
		{"my_word.json", good, string(network[:len(network)/2]), "cut short"},
		{"folder.json", "", "", "not an ordinary file"},
	} {
		dir := t.TempDir()
		err := os.Mkdir(filepath.Join(dir, "folder.json"), 0o700)
		for name, text := range map[string]string{"my_word.json": c.manifest, "my_word.tflite": c.network} {
			if err == nil && text != "" {
				err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		config := Config{At: yamlfile.At{File: filepath.Join(dir, "bridge.yaml")}, Model: c.model}
		got := config.Name()
		if _, err := NewDetector(config); err != nil {
			got = fmt.Sprint(err)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %q: %s, want %q", c.model, c.manifest, got, c.want)
		}
	}
}
