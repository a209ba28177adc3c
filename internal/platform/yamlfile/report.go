package yamlfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Report collects every mistake in a set of files, each as "file:line: cause".
type Report struct {
	Errors   []string
	Warnings []string
	// Files are the paths that have been decoded.
	Files []string
	// Lenient ignores unknown keys in every struct.
	Lenient bool
}

// Err is nil if there are no errors, and otherwise lists them, one a line.
func (r *Report) Err() error {
	if len(r.Errors) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.Errors, "\n"))
}

// At says where a struct was written. Decoding fills in a field of this type.
type At struct {
	File   string
	Line   int
	keys   map[string]int
	bad    map[string]bool
	report *Report
}

// Has reports whether the key was written.
func (a At) Has(key string) bool { return a.keys[key] != 0 }

// Errorf reports a mistake at the key's line, or at the struct's if it has no such key.
// It says nothing of a key whose value has already been refused.
func (a At) Errorf(key, format string, args ...any) {
	if !a.bad[key] {
		a.note(&a.report.Errors, key, format, args)
	}
}

// Warnf is Errorf for something that does not stop the file from loading.
func (a At) Warnf(key, format string, args ...any) { a.note(&a.report.Warnings, key, format, args) }

func (a At) note(list *[]string, key, format string, args []any) {
	line := a.Line
	if a.Has(key) {
		line = a.keys[key]
	}
	if text := fmt.Sprintf("%s:%d: %s", a.File, max(line, 1), fmt.Sprintf(format, args...)); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

// Report is the one that this file's mistakes go to.
func (a At) Report() *Report { return a.report }

// Path resolves a path written in the file.
func (a At) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(a.File), path)
}

// Nearest returns the known word most like this one.
func Nearest(word string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	word = fmt.Sprintf("%.64s", strings.ToLower(word))
	return slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(word, a) - levenshtein.ComputeDistance(word, b)
	})
}
