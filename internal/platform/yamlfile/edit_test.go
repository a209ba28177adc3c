package yamlfile

import (
	"strings"
	"testing"
)

var path, item = []string{"mcp", "providers"}, map[string]string{"path": "a: #b"}

func TestPrependOnlyAddsLines(t *testing.T) {
	for _, c := range []struct{ before, added, after string }{
		{"", "mcp:\n  providers:\n    - X\n", ""},
		{"# only\n\n# overlay: comments\n", "mcp:\n  providers:\n    - X\n", ""},
		{"  slow: [a]   # indented\r\n", "  mcp:\r\n    providers:\r\n      - X\r\n", ""},
		{"---\nMCP: # none yet\n", "  providers:\n    - X\n", "\n\nslow: []\n"},
		{"mcp:\n", "    providers:\n      - X\n", "    # kept\n    retry_window: 1m\n"},
		{"mcp:\n  providers:\n", "  - X\n", "  # the door\n  - path: door.yaml\n"},
		{"mcp:\n  Providers:   # mine\n", "      - X\n", "\n      -   {path: door.yaml}\n"},
	} {
		got, err := Prepend([]byte(c.before+c.after), path, item)
		if want := c.before + strings.Replace(c.added, "X", "path: 'a: #b'", 1) + c.after; string(got) != want || err != nil {
			t.Errorf("got %q, %v\nwant %q", got, err, want)
		}
	}
}

func TestPrependKeepsTheCommentsOfAFileThatItRewrites(t *testing.T) {
	got, err := Prepend([]byte("# top\n\n# above\nmcp: {providers: [{path: 0123}]} # beside\n\n# end\n"), path, item)
	for _, want := range []string{"# top", "# above", "# beside", "# end", "[{path: 'a: #b'}, {path: 0123}]"} {
		if !strings.Contains(string(got), want) || err != nil {
			t.Errorf("%q is lost: %v\n%s", want, err, got)
		}
	}
}

func TestPrependRefusesWhatItWouldBreak(t *testing.T) {
	for _, file := range []string{"mcp: 3", "mcp: {providers: {a: b}}", "a: &a {}\nmcp: *a", "mcp: [", "- a"} {
		if got, err := Prepend([]byte(file), path, item); err == nil {
			t.Errorf("%q becomes %q", file, got)
		}
	}
}

func FuzzPrepend(f *testing.F) {
	f.Add("mcp:\n  providers:\n  - path: x\nslow: |\n  text")
	f.Add("{mcp: ~}")
	f.Fuzz(func(t *testing.T, file string) {
		got, err := Prepend([]byte(file), path, item)
		if err != nil {
			return
		}
		root, mistake := parse(got)
		if mistake != nil {
			t.Fatalf("%q becomes %q: %s", file, got, mistake.cause)
		}
		trimOddSpaces(root)
		_, section := member(root, "mcp")
		if _, list := member(section, "providers"); list == nil || list.Content[0].Content[1].Value != item["path"] {
			t.Fatalf("%q becomes %q", file, got)
		}
	})
}
