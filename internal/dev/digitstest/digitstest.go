// Package digitstest writes down the digits that a terminal speaks, with pocketsphinx.
package digitstest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Hear takes 16-bit samples at 16 kHz. It knows the words of a recital, but not how many digits there are.
func Hear(t *testing.T, pcm []byte) (digits string) {
	t.Helper()
	const model = "/usr/share/pocketsphinx/model/en-us/"
	names := strings.Fields("zero one two three four five six seven eight nine")
	rules := "#JSGF V1.0;\ngrammar code;\npublic <said> = (my pairing code is | again | " + strings.Join(names, " | ") + ")+;\n"
	dir := t.TempDir()
	for name, data := range map[string][]byte{"heard.raw": pcm, "list": []byte("heard\n"), "rules": []byte(rules)} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sphinx := exec.CommandContext(t.Context(), "pocketsphinx_batch", "-hmm", model+"en-us", "-dict", model+"cmudict-en-us.dict",
		"-jsgf", "rules", "-bestpath", "no", "-adcin", "yes", "-cepdir", ".", "-cepext", ".raw", "-ctl", "list", "-hyp", "out")
	sphinx.Dir = dir
	if log, err := sphinx.CombinedOutput(); err != nil {
		t.Fatalf("pocketsphinx, which `make test` installs: %v\n%s", err, log)
	}
	heard, _ := os.ReadFile(filepath.Join(dir, "out"))
	for word := range strings.FieldsSeq(string(heard)) {
		if digit := slices.Index(names, word); digit >= 0 {
			digits += strconv.Itoa(digit)
		}
	}
	return digits
}
