package yamlfile

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestAnOddSpaceIsReadAsASpaceOrNamed(t *testing.T) {
	for odd, name := range map[string]string{"\u00a0": "U+00A0", "\u202f": "U+202F", "\u3000": "U+3000", "\u2003": "U+2003"} {
		for _, marked := range []string{
			"loud: true\nname:~hall\nmax_count: 3\n", "loud: true\nname~: hall\n", "loud: true\nname: hall~\n", "loud: true\nname: ~hall\n",
			"loud: true\nname: hall~# a comment\n", "rooms:\n~~a: b\n", "values:\n-~a\n", "loud: true\nrooms: {a:~b}\n",
			"loud: true\nvalues: [a,~b]\n", "loud: true\n~\nname: hall\n", "loud: true\nname: ~'hall'\n", "loud: true\nname:~hall",
			"loud: true\nrooms:~\n  a: b\n", "loud: true\nmax_count: ~\n",
		} {
			want, _ := decode(strings.ReplaceAll(marked, "~", " "))
			text := strings.ReplaceAll(marked, "~", odd)
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			for _, text := range []string{text, wide} {
				got, errors := decode(text)
				named := strings.HasPrefix(errors, "a.yaml:2: ") && strings.Contains(errors, name)
				if !named && (errors != "" || !reflect.DeepEqual(got, want)) {
					t.Errorf("%q: %+v, %s", text, got, errors)
				}
			}
		}
	}
}

func TestAnInvisibleCharacterIsIgnoredOrNamed(t *testing.T) {
	if got, errors := decode("loud: true\n\u200bname\u2060: hall\ufeff\n"); errors != "" || got.Name != "hall" {
		t.Errorf("%+v, %s", got, errors)
	}
	if _, errors := decode("loud: true\nname:\u200b hall\n"); !strings.HasPrefix(errors, "a.yaml:2: ") ||
		!strings.Contains(errors, "U+200B") {
		t.Error(errors)
	}
}

func TestAnOddSpaceWithinTextStays(t *testing.T) {
	for text, want := range map[string]string{
		"name: 5\u00a0km # a\u00a0note": "5\u00a0km",
		"name: '\u00a0a:\u00a0b'":       "\u00a0a:\u00a0b",
		"name: Note\u00a0:\u00a0oui":    "Note\u00a0:\u00a0oui",
		"name: |\n  \u00a0a:\u00a0b\n":  "\u00a0a:\u00a0b\n",
		"name: \U0001F469\u200d\u2695":  "\U0001F469\u200d\u2695",
	} {
		if got, errors := decode(text); errors != "" || got.Name != want {
			t.Errorf("%q: %q, %s", text, got.Name, errors)
		}
	}
}
