package yamlfile

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

type sample struct {
	Name   string          `yaml:"name"`
	Count  int             `yaml:"max_count"`
	Loud   *bool           `yaml:"loud"`
	Every  time.Duration   `yaml:"every"`
	Values []string        `yaml:"values"`
	Rooms  Entries[string] `yaml:"rooms"`
	Inner  []sample        `yaml:"inner"`
}

func decode(text string) (s sample, errors string) {
	var report Report
	report.Decode("a.yaml", []byte(text), &s)
	return s, strings.Join(report.Errors, "\n")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name: 0123\nmax_count: 010\nloud: true\nevery: 2s\nvalues: [on, off, null]\n"
	want := sample{Name: "0123", Count: 10, Loud: new(true), Every: 2 * time.Second, Values: []string{"on", "off", "null"}}
	for name, text := range map[string]string{
		"clean":  clean,
		"CRLF":   strings.ReplaceAll(clean, "\n", "  \r\n"),
		"BOM":    "\ufeff" + clean,
		"UTF-16": "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"case":   strings.NewReplacer("max_count", "Max-Count", "true", "YES").Replace(clean),
		"merged": "<<: {name: other, loud: true}\n" + strings.Replace(clean, "loud: true\n", "", 1),
	} {
		if got, errors := decode(text); errors != "" || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %s", name, got, errors)
		}
	}
}

func TestEveryMistakeHasItsLine(t *testing.T) {
	_, got := decode("nome: x\nmax_count: many\nvalues: a\nrooms: {a: 1,\n a: 2}\ninner:\n  - every: 5\n")
	want := "a.yaml:1: unknown key \"nome\"; the nearest known key is `name: `\n" +
		"a.yaml:2: max_count takes a whole number, in digits alone\n" +
		"a.yaml:3: values takes a list, such as [a, b]\n" +
		"a.yaml:5: \"a\" is given twice; the first is on line 4\n" +
		"a.yaml:7: every takes a time with its unit, such as 500ms, 30s, 10m or 48h"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestASyntaxErrorNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"rooms:\n\ta: b\n":                   "indented with a tab",
		"```yaml\nname: a\n```\n":            "remove the ```",
		"loud: true\nname：a\nmax_count: 1\n": "full-width colon",
	} {
		if _, errors := decode(text); !strings.Contains(errors, want) {
			t.Errorf("%q: got %q, want %q", text, errors, want)
		}
	}
}

func TestLimits(t *testing.T) {
	padded := func(size int) string { return "name: a\n#" + strings.Repeat("x", size-9) }
	if _, errors := decode(padded(maxSize)); errors != "" {
		t.Errorf("at the limit: %s", errors)
	}
	for text, want := range map[string]string{
		padded(maxSize + 1):                    "larger than 1 MiB",
		"inner: &a [{inner: *a}, {inner: *a}]": "too deeply",
		"inner: [&a {<<: *a}]":                 "too deeply",
		"name: a\n---\nname: b\n":              "a.yaml:2: a second YAML document",
		"name: a\n\tloud: true\n":              "a.yaml:2: not valid YAML",
	} {
		if _, errors := decode(text); !strings.Contains(errors, want) {
			t.Errorf("%.40q: got %q, want %q", text, errors, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("name: a\nrooms: {a: b}\ninner: [&x {loud: no}, *x, {<<: *x}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, errors := decode(text); errors != "" && !strings.HasPrefix(errors, "a.yaml:") {
			t.Errorf("an error with no place: %s", errors)
		}
	})
}
