package speech

import (
	"bytes"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheEmbeddedEngineRefusesWhatItCannotSay(t *testing.T) {
	for text, script := range map[string]string{"Привет, мир": "Cyrillic", "你好": "Han", "Call Иван now": "Cyrillic", "٣": "Arabic"} {
		if _, err := New(Config{}, slog.Default()).Say(t.Context(), text); err == nil || !strings.Contains(err.Error(), script) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestTheEmbeddedEngineLeavesNothingOut(t *testing.T) {
	e := New(Config{}, slog.Default())
	for text, plain := range map[string]string{
		"Zoë’s café on the Straße": "Zoe's cafe on the Strasse",
		"−5 °C, ２１°F":              "-5 degrees Celsius, 21 degrees Fahrenheit",
		"£3 for 1½ µg":             "3 pounds for 1 1/2 micrograms",
	} {
		got, err := e.Say(t.Context(), text)
		if err != nil {
			t.Fatal(err, "(`make test` installs it)")
		}
		if want, _ := e.Say(t.Context(), plain); !bytes.Equal(got.PCM, want.PCM) {
			t.Errorf("%q does not sound like %q", text, plain)
		}
	}
}

func TestEspeakGetsNoMarkup(t *testing.T) {
	cat, err := exec.LookPath("cat")
	if err != nil {
		t.Fatal(err)
	}
	// The stand-in's sound is the text that it was given.
	dir := t.TempDir()
	header := filepath.Join(dir, "header")
	script := "#!/bin/sh\n" + cat + " '" + header + "' - >out\n"
	if os.WriteFile(header, heardWAV(nil), 0o600) != nil || os.WriteFile(filepath.Join(dir, "espeak-ng"), []byte(script), 0o700) != nil {
		t.Fatal("cannot write the stand-in")
	}
	t.Setenv("PATH", dir)
	for _, text := range []string{"Code [[4711]] now", "Code [\u200b[4711]] now", "Code ［［4711］］ now", "Code \x010A 4711 now"} {
		clip, err := New(Config{}, slog.Default()).Say(t.Context(), text)
		if err != nil || bytes.ContainsAny(clip.PCM, "[［\x01") || !bytes.Contains(clip.PCM, []byte("4711")) {
			t.Errorf("%q reached the engine as %q: %v", text, clip.PCM, err)
		}
	}
}
